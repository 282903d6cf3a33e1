import logging
import lzma
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.from_file import train_ngram
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from tests.lm_builder.ngram import plain_ngrams as plain

tiny_corpora = st.lists(
    st.lists(st.sampled_from(["a", "b", "+c", "<unk>"]), max_size=7), min_size=1, max_size=12
)
prunings = st.sampled_from([(0,), (0, 1), (0, 0, 1, 2), (0, 100)])


def entries_of(model, folder):
    write_arpa(model, folder / "model.arpa")
    return plain.parse_arpa((folder / "model.arpa").read_text("utf-8"))


@given(tiny_corpora, st.integers(1, 9), prunings)
def test_tiny_corpora_match_the_formulas_and_every_context_sums_to_one(
    tmp_path_factory, sentences, order, prune
):
    vocabulary = [*RESERVED, "+c", "unseen", "b", "a"]
    model = estimate(TokenText.from_sentences(sentences, vocabulary), order, prune)
    found = entries_of(model, tmp_path_factory.getbasetemp())
    assert (
        plain.largest_difference(found, plain.kneser_ney(sentences, vocabulary, order, prune))
        < 1e-5
    )
    for context in [(), *found]:
        scores = [plain.backoff_score(found, (*context, u)) for u in vocabulary if u != "<s>"]
        assert sum(10**score for score in scores) == pytest.approx(1, abs=2e-6)


@pytest.mark.parametrize(("order", "prune", "units"), [(3, (0,), 300), (12, (0, 0, 1), 20)])
def test_closed_form_discounts_match_the_formulas(tmp_path, order, prune, units):
    sentences = plain.random_sentences(1, 500, units, longest=16)
    text = TokenText.from_sentences(sentences)
    expected = plain.kneser_ney(sentences, text.vocabulary, order, prune)
    assert (
        plain.largest_difference(entries_of(estimate(text, order, prune), tmp_path), expected)
        < 1e-5
    )


def test_one_line_falls_back_and_says_so(tmp_path, caplog):
    caplog.set_level(logging.INFO, "lm_builder")
    found = entries_of(estimate(TokenText.from_sentences([["ház", "kert"]]), 3), tmp_path)
    # Three counts of 1 lose 0.5 each, and four units share that half.
    assert 10 ** found["<unk>",][0] == pytest.approx(1 / 8)
    assert 10 ** found["<s>", "ház"][0] == pytest.approx(1 / 2 + (1 / 6 + 1 / 8) / 2)
    assert "order 1, 2, 3 give no discounts" in caplog.text


def test_a_small_closed_vocabulary_falls_back_only_where_it_must(caplog):
    caplog.set_level(logging.INFO, "lm_builder")
    characters = [list(" ".join(s).replace(" ", "_")) for s in plain.random_sentences(2, 400, 300)]
    estimate(TokenText.from_sentences(characters), 6)
    orders = caplog.text.split("order ")[1].split(" give")[0]
    assert "1" in orders
    assert "6" not in orders


@pytest.mark.parametrize(("size", "order"), [(33, 11), (254, 8), (255, 4), (256, 4), (65_536, 7)])
def test_the_formulas_hold_however_ids_are_packed(tmp_path, size, order):
    sentences = plain.random_sentences(3, 80) * 2 + plain.random_sentences(4, 40)
    vocabulary = [*RESERVED, *(f"é{number}" for number in reversed(range(size - 3)))]
    model = estimate(TokenText.from_sentences(sentences, vocabulary), order)
    expected = plain.kneser_ney(sentences, vocabulary, order)
    assert plain.largest_difference(entries_of(model, tmp_path), expected) < 1e-5


def test_a_saved_model_scores_exactly_as_before(tmp_path):
    text = TokenText.from_sentences(plain.random_sentences(4, 300))
    model = estimate(text, 4)
    write_arpa(model, tmp_path / "lm.arpa.gz")
    loaded = read_arpa(tmp_path / "lm.arpa.gz", model.units)
    assert np.array_equal(loaded.log10_probabilities(text), model.log10_probabilities(text))
    assert loaded.summary() == model.summary()


@pytest.mark.parametrize(
    ("order", "prune", "message"),
    [
        (0, (), "from 1 to"),
        (10**9, (), "from 1 to"),
        (3, (0, 2, 1), "fall"),
        (3, (-1,), "negative"),
    ],
)
def test_impossible_settings_are_refused(order, prune, message):
    with pytest.raises(InputError, match=message):
        estimate(TokenText.from_sentences([["a"]]), order, prune)


def assert_same_as_lmplz(folder, lines, order, prune):
    text = folder / "text"
    text.write_text("".join(f"{' '.join(line)}\n" for line in lines if line), "utf-8")
    command = ["lmplz", "-o", str(order), "-S", "40M", "--vocab_estimate", "1000", "-T", folder]
    command += [
        "--discount_fallback",
        "--text",
        text,
        *(["--prune", *map(str, prune)] if prune else []),
    ]
    expected = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    train_ngram(text, folder / "ours.arpa", order=order, prune=prune)
    found = plain.parse_arpa((folder / "ours.arpa").read_text("utf-8"))
    assert plain.largest_difference(found, plain.parse_arpa(expected)) < 1e-5


needs_lmplz = pytest.mark.skipif(not shutil.which("lmplz"), reason="lmplz is not installed")
PARITY_SETTINGS = [(3, ()), (6, ()), (3, (0, 1)), (6, (0, 0, 1, 2)), (3, (1, 1, 2))]


@needs_lmplz
@pytest.mark.parametrize(("order", "prune"), PARITY_SETTINGS)
@pytest.mark.parametrize("seed", range(3))
def test_same_as_lmplz_on_random_text(tmp_path, seed, order, prune):
    assert_same_as_lmplz(tmp_path, plain.random_sentences(seed, 400, 40 + 30 * seed), order, prune)


@needs_lmplz
@pytest.mark.parametrize(("order", "prune"), PARITY_SETTINGS)
@pytest.mark.parametrize("cut", [str.split, lambda line: list("_".join(line.split()))])
def test_same_as_lmplz_on_real_words_and_characters(data, tmp_path, cut, order, prune):
    lines = lzma.decompress((data / "text/hu-nerkor/dev.txt.xz").read_bytes()).decode().split("\n")
    assert_same_as_lmplz(tmp_path, map(cut, lines[:400]), order, prune)


def test_no_sentences_give_the_uniform_distribution():
    model = estimate(TokenText.from_sentences([], [*RESERVED, "a", "b"]), 3)
    assert 10 ** model.next_log10_probabilities(model.start()) == pytest.approx(
        [0.25, 0, 0.25, 0.25, 0.25]
    )
