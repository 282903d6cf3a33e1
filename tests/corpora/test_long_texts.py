"""Texts and word lists that go through blocks and files, against plain lists."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora import word_list
from corpora.merging import merged
from corpora.support.memory import disk_arrays
from corpora.tokens import TokenText
from corpora.word_list import WordList

words = st.text("aé\u00a0😀\u2028", min_size=1, max_size=3)
texts = st.lists(st.lists(words, max_size=4), max_size=12)


@pytest.fixture(autouse=True, scope="module")
def small_blocks_on_disk():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TokenText.blocks, "__defaults__", (3,))
        patch.setattr(disk_arrays.Column.__init__, "__defaults__", (8,))
        patch.setattr(disk_arrays, "_BLOCK_BYTES", 8)
        patch.setattr(word_list, "_BLOCK_WORDS", 3)
        yield


@given(st.lists(words, max_size=12), st.slices(12), st.sets(st.integers(0, 11)))
def test_a_word_list_is_a_list(plain, span, places):
    listed, places = WordList.of(plain), sorted(place for place in places if place < len(plain))
    assert list(listed) == plain
    assert listed[span] == plain[span]
    assert listed.lengths().tolist() == list(map(len, plain))
    assert list(listed.take(np.array(places, int))) == [plain[place] for place in places]


@given(st.lists(texts, min_size=1, max_size=4))
def test_merged_parts_are_numbered_like_one_text(parts):
    whole = TokenText.from_sentences(sentence for part in parts for sentence in part)
    joined = merged(map(TokenText.from_sentences, parts))
    assert list(joined.vocabulary) == whole.vocabulary
    assert joined.ids.tolist() == whole.ids.tolist()
    assert joined.offsets.tolist() == whole.offsets.tolist()


@given(texts, st.randoms())
def test_selecting_and_compacting_keep_the_sentences(sentences, random):
    kept = np.array([random.random() < 0.6 for _ in sentences], bool)
    expected = [sentence for sentence, is_kept in zip(sentences, kept, strict=True) if is_kept]
    text, _ = TokenText.from_sentences(sentences).select(kept).compacted()
    assert list(text) == expected
    assert set(text.vocabulary[3:]) == {word for sentence in expected for word in sentence}


def test_a_saved_text_goes_to_another_process_by_name(tmp_path):
    sentences = [[f"w{number}"] * 50 for number in range(100)]
    TokenText.from_sentences(sentences).save(tmp_path, "text")
    sent = pickle.dumps(TokenText.load(tmp_path, "text").part(10, 90).part(5, 70))
    assert len(sent) < 500
    assert list(pickle.loads(sent)) == sentences[15:80]
