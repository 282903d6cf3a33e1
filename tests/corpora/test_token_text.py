import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corpora.reserved import RESERVED
from corpora.tokens import TokenText

sentences = st.lists(st.lists(st.sampled_from(["a", "b", "ő", "<unk>"]), max_size=4), max_size=6)


@given(sentences, sentences)
def test_joined_texts_keep_their_words(first, second):
    texts = [TokenText.from_sentences(first), TokenText.from_sentences(second)]
    assert list(TokenText.concatenate(texts)) == first + second


@given(sentences, st.data())
def test_selection_by_mask_and_by_number(text, data):
    mask = np.array([data.draw(st.booleans()) for _ in text], bool)
    expected = [sentence for sentence, keep in zip(text, mask, strict=True) if keep]
    tokens = TokenText.from_sentences(text)
    assert list(tokens.select(mask)) == expected
    assert list(tokens.select(np.flatnonzero(mask)[::-1])) == expected[::-1]


@given(sentences)
def test_expanding_replaces_each_token(text):
    tokens, units = TokenText.from_sentences(text), {"a": ["x", "y"], "b": ["y"]}
    table = TokenText.from_sentences(units.get(word, []) for word in tokens.vocabulary)
    expected = [[unit for word in words for unit in units.get(word, [])] for words in text]
    assert list(tokens.expand(table)) == expected


@given(sentences)
def test_sums_by_sentence(text):
    sums = (tokens := TokenText.from_sentences(text)).sum_by_sentence(tokens.ids == 0)
    assert sums.tolist() == [sentence.count("<unk>") for sentence in text]


def test_a_closed_vocabulary_turns_other_words_into_unk():
    tokens = TokenText.from_sentences([["a", "b", "a"]], [*RESERVED, "c", "a"])
    assert (tokens.ids.tolist(), tokens.type_counts()) == ([4, 0, 4], {"a": 2})


def test_saving_and_loading(tmp_path):
    text = [["ő", "a"], [], ["a"]]
    TokenText.from_sentences(text).save(tmp_path, "train")
    assert list(TokenText.load(tmp_path, "train")) == text
