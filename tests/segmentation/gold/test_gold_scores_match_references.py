from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.normalize import Normalizer
from segmentation.gold.reader import GoldAnalysis, GoldWord, read_gold
from segmentation.gold.scores import CommonError, score_cuts
from segmentation.gold.subsequence import common_subsequence


def row(word, *analyses):
    return GoldWord(word, word, tuple(GoldAnalysis(*each) for each in analyses))


HOUSES = row("házakban", ((3, 5), ("N", "PL", "INE"), ("ház", "k", "ban")))
TREES = row("fák", ((2,), ("N", "PL"), ("fa", "k")))


def test_scores_have_their_known_values():
    scores = score_cuts(
        [HOUSES, TREES, TREES],
        {"házakban": (5,), "fák": (2,)},
        {"házakban": ["N", "INE"], "fák": ["N", "ACC"]},
        {"házakban": ["ban", "ház"], "fák": ["fa", "k"]},
    )
    assert (scores.words, scores.rows) == (2, 3)
    assert (scores.boundary_precision, scores.boundary_recall) == (1, 2 / 3)
    assert (scores.boundary_f1, scores.morph_f1, scores.word_accuracy) == (4 / 5, 6 / 9, 1 / 2)
    assert (scores.label_accuracy, scores.canonical_accuracy) == (2 / 5, 2 / 3)
    assert (scores.membership_f1, scores.sigmorphon_f1) == (12 / 13, 10 / 13)
    assert scores.errors == [CommonError("missed", "ház ak", 1, "ház ak ban", "házak ban")]


def test_never_cutting_scores_zero_and_has_no_labels():
    scores = score_cuts([TREES], {"fák": ()})
    assert scores.boundary_precision == scores.boundary_f1 == scores.morph_f1 == 0
    assert scores.label_accuracy is scores.canonical_accuracy is None


@pytest.mark.parametrize("cuts", [(3,), (4,)])
def test_any_listed_alternative_is_right(cuts):
    flies = row("flies", ((3,), None, ("fli", "es")), ((4,), None, ("flie", "s")))
    assert score_cuts([flies], {"flies": cuts}).word_accuracy == 1


def test_one_cut_after_the_first_letter_gets_the_reference_figures(data):
    gold = read_gold(data / "morph/nchlt/zul.test.txt.xz", Normalizer())
    scores = score_cuts(gold, {each.word: (1,)[: len(each.word) - 1] for each in gold})
    found = scores.boundary_f1, scores.morph_f1, scores.word_accuracy, scores.label_set_f1
    assert found == pytest.approx((0.2963, 0.2107, 0.0737, 0.9600), abs=5e-5)


@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_the_common_subsequence_is_a_longest_one(first, second):
    @cache
    def longest(left, right):
        if not (left and right):
            return 0
        both = (left[0] == right[0]) + longest(left[1:], right[1:])
        return max(both, longest(left[1:], right), longest(left, right[1:]))

    pairs = common_subsequence(first, second)
    assert len(pairs) == longest(first, second)
    assert all(first[left] == second[right] for left, right in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))
