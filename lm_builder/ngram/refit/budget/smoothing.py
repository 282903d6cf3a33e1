"""Interpolated Kneser-Ney smoothing with a discount for each class of n-grams."""

import numpy as np

from corpora.tokens import Floats
from lm_builder.ngram.refit.budget.classes import COUNT_STEPS, MAX_GRADES, ORDER_GRADES, Classes
from lm_builder.ngram.refit.graph import SMALLEST, START_NODE, Graph
from lm_builder.ngram.trie import ROOT

_USUAL_DISCOUNTS = np.minimum(0.3 + 0.45 * COUNT_STEPS, 1.5) / COUNT_STEPS
_USUAL_LOG_ODDS = np.log(_USUAL_DISCOUNTS / (1 - _USUAL_DISCOUNTS))


class Discounting:
    """The share of its count that each class gives up.

    Its log odds are the usual ones for the count, plus one effect for each trait. Each order
    has its own effects, so thousands of classes need only some hundred numbers.
    """

    def __init__(self, classes: Classes):
        order, traits = classes.grades[0], classes.grades[1:]
        shape = (len(traits), ORDER_GRADES, MAX_GRADES)
        self.effect_count = int(np.prod(shape))
        self._effects = np.ravel_multi_index(
            (np.arange(len(traits))[:, None], order, traits), shape
        )
        self._usual = _USUAL_LOG_ODDS[traits[0]]

    def discounts(self, effects: Floats) -> Floats:
        """The discount of each class, above 0 and below 1."""
        discounts: Floats = 1 / (1 + np.exp(-self._usual - effects[self._effects].sum(axis=0)))
        return discounts

    def effect_slopes(self, discounts: Floats, slopes: Floats) -> Floats:
        """Turn a gradient by the discounts into one by the effects."""
        by_odds = np.tile(slopes * discounts * (1 - discounts), len(self._effects))
        return np.bincount(self._effects.ravel(), by_odds, self.effect_count).astype(np.float64)


def uniform_probability(graph: Graph) -> float:
    """What unigrams back off to: every unit but `<s>` alike."""
    return 1 / (int(graph.level_starts[1] - graph.level_starts[0]) - 1)


def smooth(graph: Graph, classes: Classes, discounts: Floats) -> None:
    """Fill in the probabilities and back-off weights of a graph."""
    interpolate(graph, classes.share, classes.share * discounts[classes.of_node])


def interpolate(graph: Graph, share: Floats, taken: Floats) -> None:
    """Give each n-gram its share of its context, less what is taken for the shorter context."""
    backoff, probability = graph.backoff, graph.probability
    backoff[:] = np.bincount(graph.parent, taken, len(taken))
    backoff[backoff == 0] = 1
    probability[ROOT] = uniform_probability(graph)
    for level in graph.level_slices:
        from_below = backoff[graph.parent[level]] * probability[graph.suffix[level]]
        probability[level] = share[level] - taken[level] + from_below
    probability[START_NODE] = SMALLEST
    probability[ROOT] = backoff[ROOT] = 0
