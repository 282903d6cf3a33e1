import numpy as np
import pytest

from lm_builder.evaluation.best_model import Candidate, choose_best

SENTENCES = np.random.default_rng(0).normal(-30, 8, 200)


def model(name, gain=0.0, oov=0.0, order=4, size=1000, errors=None):
    """Each model has noise of its own, whose mean is zero."""
    noise = np.random.default_rng(list(name.encode())).normal(0, 1, len(SENTENCES))
    return Candidate(name, SENTENCES + noise - noise.mean() + gain, oov, order, size, errors)


def test_a_low_perplexity_does_not_make_up_for_oov_words():
    rows = [model("word", 3, oov=0.33, size=10), model("morph", 1, oov=0.01), model("char")]
    choice = choose_best(rows)
    assert (choice.best, choice.criterion, choice.tied) == ("morph", "word_perplexity", {"morph"})


def test_if_none_qualifies_the_fewest_oov_words_win_and_then_perplexity():
    choice = choose_best([model("a", 5, oov=0.3), model("b", oov=0.1), model("c", 2, oov=0.1)])
    assert (choice.best, choice.criterion) == ("c", "oov_rate")


def test_a_tie_goes_to_what_stock_decoders_load_and_then_to_the_smaller():
    rows = [
        model("neural", 0.03, order=None, size=1),
        model("long", 0.02, order=7, size=2),
        model("large", 0.01, order=6, size=9),
        model("small", order=6, size=8),
        model("worse", -1, size=3),
    ]
    choice = choose_best(rows)
    assert (choice.best, choice.tied) == ("small", {"neural", "long", "large", "small"})


def test_wer_outranks_perplexity_and_oov_words():
    rows = [model("a", 9, errors=[2] * 30), model("b", oov=0.1, errors=[1] * 30), model("lstm", 9)]
    choice = choose_best(rows, acoustic_errors=70)
    assert (choice.best, choice.criterion, choice.beats_acoustic_model) == ("b", "wer", True)


@pytest.mark.parametrize(
    ("acoustic_errors", "best", "beats"),
    [(6, "small", True), (5, "good", True), (3, "small", False)],
)
def test_a_tie_never_leads_to_a_model_that_is_no_better_than_none(acoustic_errors, best, beats):
    rows = [model("good", errors=[1, 1, 1]), model("small", size=1, errors=[2, 2, 1])]
    choice = choose_best(rows, acoustic_errors)
    assert (choice.best, choice.beats_acoustic_model) == (best, beats)
