"""`search: true`, and the climb that it shares with `build`."""

import math

import pytest

from lm_builder import InputError, run
from lm_builder.pipeline.recipe.loading import load_recipe
from lm_builder.pipeline.search.trials import Trials


class KnownCurve(Trials):
    """A point is a number, and perplexity is a parabola with its bottom at `lowest`."""

    def __init__(self, lowest):
        self.lowest, self.tried = lowest, set()

    def perplexity(self, point, whole=False):
        return 100 + (point - self.lowest) ** 2

    def best_of(self, question, points, whole=False):
        self.tried.update(points)
        return min(points, key=self.perplexity)


@pytest.mark.parametrize("lowest", range(-2, 13))
def test_a_range_is_widened_until_it_brackets_the_best_and_no_further(lowest):
    curve, reachable = KnownCurve(lowest), min(max(lowest, 0), 10)
    assert curve.climb("strength", range(11), [4, 5, 6], int) == reachable
    low, high = max(min(reachable - 1, 4), 0), min(max(reachable + 1, 6), 10)
    assert curve.tried == set(range(low, high + 1))


def test_a_searched_row_is_as_good_as_the_best_of_a_list(recipe_for, tmp_path):
    def best_of(**segmenter):
        recipe = recipe_for(
            {"type": "sentencepiece", "model": "bpe", **segmenter},
            models={"type": "ngram", "order": 2},
        )
        return run(recipe, tmp_path, overwrite=True)

    listed, searched = best_of(vocab_size=[125, 250, 500, 1000, 2000, 4000]), best_of(search=True)
    (row,) = searched.rows
    assert row.name == f"sentencepiece-bpe-{row.segmenter['vocab_size']}_left_ngram-2"
    lowest = min(row.dev.word_perplexity for row in listed.rows)
    assert math.isclose(row.dev.word_perplexity, lowest, rel_tol=0.01)
    assert len(searched.search) >= 3


@pytest.mark.parametrize(
    ("segmenter", "message"),
    [
        ({"type": "morfessor", "search": True, "corpus_weight": 1}, "remove `corpus_weight`"),
        ({"type": "char", "search": True}, "no strength"),
        ({"type": "morfessor", "search": "yes"}, "true or false"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(recipe_for, segmenter, message):
    with pytest.raises(InputError, match=message):
        load_recipe(recipe_for(segmenter))
