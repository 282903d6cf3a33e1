import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.splits import hold_out, sentence_hashes, shared_fraction
from corpora.support.errors import InputError
from corpora.tokens import TokenText

sentences = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=3), max_size=40)


def distinct(count):
    return [["word", str(number)] for number in range(count)]


def split(text, seed=0, dev=True, test=True):
    parts = hold_out(TokenText.from_sentences(text), dev, test, seed)
    return [None if part is None else sorted(part) for part in parts]


@given(sentences, st.integers(0, 2**70))
def test_no_sentence_is_lost_or_on_two_sides(text, seed):
    text = text + distinct(3)
    parts = split(text, seed)
    assert all(parts)
    assert sorted(sentence for part in parts for sentence in part) == sorted(text)
    assert sum(len(set(map(tuple, part))) for part in parts) == len(set(map(tuple, text)))


def test_the_split_follows_words_and_seed_alone():
    text = distinct(200)
    assert split(text) == split(text[::-1]) != split(text, seed=1)
    assert split(text, dev=False)[1:] == [None, split(text)[2]]
    assert split(text, test=False)[1:] == [split(text)[1], None]


@pytest.mark.parametrize(
    ("total", "size"), [(3, 1), (300, 30), (1500, 100), (4000, 200), (210_000, 10_000)]
)
def test_sizes(total, size):
    parts = hold_out(TokenText.from_sentences(distinct(total)), True, True, 0)
    assert list(map(len, parts)) == [total - 2 * size, size, size]


def test_a_very_common_sentence_stays_in_train():
    for seed in range(30):
        assert len(split(distinct(9) + [["igen"]] * 100, seed)[0]) == 107


def test_too_few_sentences_are_refused_only_if_some_are_needed():
    with pytest.raises(InputError, match=r"at least 3 different sentences .* has 2"):
        split(distinct(2) * 50)
    assert split(distinct(1), dev=False, test=False) == [distinct(1), None, None]


@given(sentences, sentences.filter(bool))
def test_shared_fraction_compares_words_not_ids(train, test):
    found = shared_fraction(*(sentence_hashes(TokenText.from_sentences(t)) for t in (train, test)))
    assert found == pytest.approx(sum(sentence in train for sentence in test) / len(test))


def test_a_tenth_of_the_zulu_test_text_is_in_train(data):
    train, test = (
        read_corpus([data / "text" / "zu-nchlt" / f"{name}.txt.xz"], Normalizer()).sentences
        for name in ("train", "test")
    )
    assert shared_fraction(sentence_hashes(train), sentence_hashes(test)) == pytest.approx(
        109 / 1049, abs=0.005
    )
