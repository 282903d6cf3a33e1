import logging
import random
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from corpora.support.settings import parse_settings
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.baseline import proposals
from segmentation.methods.morfessor.settings import MorfessorSettings

WORDS = st.text("aszcy-+é\u0301ಕ\u0ccd\u0cbf\u200c👩", min_size=1, max_size=9)


def vocabulary(morphs, segmenter, counts):
    return {morph for word in morphs(segmenter, counts) for morph in word} | set("".join(counts))


def test_a_higher_corpus_weight_gives_more_morphs(hungarian, train, morphs):
    segmenters = [train(hungarian, corpus_weight=weight) for weight in (0.1, 0.5, 2)]
    small, middle, large = (len(vocabulary(morphs, each, hungarian)) for each in segmenters)
    assert 2 * small < middle < large / 2


def test_only_the_seed_changes_the_result(hungarian, train, morphs):
    first = morphs(train(hungarian, run_seed=1), hungarian)
    assert morphs(train(hungarian, run_seed=2, seed=1), hungarian) == first
    assert morphs(train(hungarian, run_seed=2), hungarian) != first


def test_any_number_of_threads_gives_the_same_model(hungarian, train, monkeypatch):
    generator, words = random.Random(0), list(hungarian)
    counts = {"".join(generator.sample(words, 2)): 1 for _ in range(60_000)}
    propose, threads, listings = proposals.propose, set(), set()

    def noting_the_thread(*arguments):
        threads.add(threading.current_thread())
        propose(*arguments)

    monkeypatch.setattr(proposals, "propose", noting_the_thread)
    for count in ("1", "2", "7"):
        monkeypatch.setenv("LM_BUILDER_THREADS", count)
        listings.add(train(counts).segmentation)
    assert len(threads) > 1
    assert len(listings) == 1


def test_a_doubled_stem_is_spelled_once(train, morphs):
    assert morphs(train({"kupukupu": 1, "rumah": 1}), ["kupukupu"]) == [["kupu", "kupu"]]


@pytest.mark.parametrize("size", [80, 300, 1500, 3000])
@pytest.mark.parametrize("options", [{}, {"dampening": "none"}, {"categories": True}])
def test_vocab_size_is_a_close_ceiling(hungarian, train, morphs, size, options):
    segmenter = train(hungarian, vocab_size=size, never_split=["magyarországon"], **options)
    assert 0.95 * size <= len(vocabulary(morphs, segmenter, hungarian)) <= size


def test_an_unreachable_size_ends_and_says_what_was_reached(train, morphs, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("lm_builder"), "propagate", True)
    caplog.set_level(logging.INFO, "lm_builder")
    counts = {"ház": 1, "kert": 1}
    assert morphs(train(counts, vocab_size=120), counts) == [["ház"], ["kert"]]
    assert "found 9 morphs" in caplog.text
    assert morphs(train(counts, vocab_size=1), counts) == [list("ház"), list("kert")]
    assert "needs 7 morphs" in caplog.text


def test_forced_splits_hold_in_new_words_too(train, morphs):
    counts = {"e-mail": 9, "rock'n'roll": 9}
    assert morphs(train(counts, corpus_weight=100), ["e-mail", "mail-e", "rock'n'roll"]) == [
        ["e", "-", "mail"],
        ["mail", "-", "e"],
        ["rock'n'roll"],
    ]
    assert morphs(train(counts, corpus_weight=100, force_split="'"), counts) == [
        ["e-mail"],
        ["rock", "'", "n", "'", "roll"],
    ]


def test_listed_words_stay_whole_after_saving(hungarian, train, morphs, tmp_path):
    listing = tmp_path / "whole.txt"
    listing.write_bytes("\ufeffKertekben\r\n\r\nha\u0301zakban".encode())
    words = ["kertekben", "házakban", "e-mailben"]
    assert all(len(word) > 1 for word in morphs(train(hungarian), words))
    train(hungarian, never_split=["E-mailben"], never_split_file=listing).save(tmp_path)
    loaded = MorfessorSettings().load(tmp_path, Graphemes("hu"))
    assert morphs(loaded, words) == [[word] for word in words]


def test_only_character_atoms_cut_a_letter(train, morphs):
    counts = {"asszony": 1}
    assert morphs(train(counts), ["szenny"]) == [["sz", "e", "n", "ny"]]
    assert morphs(train(counts, atoms="characters"), ["szenny"]) == [list("szenny")]


@given(
    counts=st.dictionaries(WORDS, st.integers(1, 50), min_size=1, max_size=12),
    held_out=st.lists(WORDS | st.just(""), max_size=5),
    options=st.sampled_from(
        [{}, {"corpus_weight": 0.01}, {"dampening": "none"}, {"vocab_size": 12}]
    ),
    categories=st.booleans(),
)
def test_cuts_are_grapheme_boundaries_whatever_the_batch(
    train, counts, held_out, options, categories
):
    segmenter = train(counts, categories=categories, **options)
    words = [*counts, *held_out]
    cuts = segmenter.cuts(words)
    assert cuts == [segmenter.cuts([word])[0] for word in words]
    for word, word_cuts in zip(words, cuts, strict=True):
        assert list(word_cuts) == [c for c in Graphemes("hu").boundaries(word) if c in word_cuts]


def test_the_longest_words_train_and_are_cut(train, morphs):
    noise = "".join(random.Random(0).choices("abcdefg", k=1000))
    counts = dict.fromkeys(["a" * 1000, "a" * 999, "ab" * 500, noise, "e" + "\u0301" * 999], 1)
    for word, pieces in zip(counts, morphs(train(counts), counts), strict=True):
        assert "".join(pieces) == word
        assert max(len(Graphemes().split(piece)) for piece in pieces) <= 100


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"corpus_weight": 1, "vocab_size": 9}, "only one of the two"),
        ({"corpus_weight": 0}, "greater than 0"),
        ({"semantic_threshold": 0.5}, "without `semantic`"),
        ({"path": __file__, "dampening": "log"}, "`dampening` has no effect"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        parse_settings(MorfessorSettings, values)


def test_impossible_input_is_refused(train):
    with pytest.raises(InputError, match="no word to learn from"):
        train({"ház": 1}, never_split=["ház"])
    with pytest.raises(InputError, match="dampening: log"):
        train({"ház": 10**20}, dampening="none")
