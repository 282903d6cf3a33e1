"""Tuning discounts on held-out text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from corpora.reserved import UNKNOWN_ID
from corpora.tokens import Floats, Ids, TokenText
from lm_builder.ngram.refit.budget.classes import Classes
from lm_builder.ngram.refit.budget.matching import lookups
from lm_builder.ngram.refit.budget.smoothing import Discounting, uniform_probability
from lm_builder.ngram.refit.graph import Graph

_STEPS = 20
_FIRST_STEP = 0.15
_PRIOR_PRECISION = 4.0
"""Pulls each effect towards 0, so that a small dev text leaves the usual discounts."""


class _Order(NamedTuple):
    """The `Lookups` of one order, with each n-gram's share and class in place of its node."""

    places: NDArray[np.intp]
    contexts: NDArray[np.intp]
    share: Floats
    """0 where the context does not list the unit."""
    classes: Ids


class HeldOutLikelihood:
    """All that the likelihood of a text depends on, so that tuning never walks the graph."""

    def __init__(self, graph: Graph, classes: Classes, dev: TokenText):
        found = lookups(graph, dev, bool(classes.share[UNKNOWN_ID + 1]))
        self._uniform = np.full(len(found[0].places), uniform_probability(graph))
        used = np.zeros(len(graph.parent), np.bool_)
        used[np.concatenate([contexts for _, contexts, _ in found])] = True
        numbers = np.cumsum(used) - 1
        self._orders = [
            _Order(places, numbers[contexts], classes.share[nodes], classes.of_node[nodes])
            for places, contexts, nodes in found
        ]
        # A back-off weight needs only the share of each class in its context.
        members = np.flatnonzero(used[graph.parent])
        cells = numbers[graph.parent[members]], classes.of_node[members]
        shape = (numbers[-1] + 1, classes.grades.shape[1])
        self._class_shares = sparse.csr_array((classes.share[members], cells), shape)

    def slopes(self, discounts: Floats) -> Floats:
        """The gradient of the log-likelihood by the discount of each class."""
        backoff = self._class_shares @ discounts
        probability, below = self._uniform.copy(), []
        for places, contexts, share, classes in self._orders:
            below.append(probability[places])
            probability[places] = share * (1 - discounts[classes]) + backoff[contexts] * below[-1]

        by_probability = 1 / probability
        by_class, by_backoff = np.zeros(len(discounts)), np.zeros(len(backoff))
        for places, contexts, share, classes in reversed(self._orders):
            slope = by_probability[places]
            by_class -= np.bincount(classes, slope * share, len(by_class))
            by_backoff += np.bincount(contexts, slope * below.pop(), len(by_backoff))
            by_probability[places] = slope * backoff[contexts]
        by_class += by_backoff @ self._class_shares
        return by_class


def tune_effects(graph: Graph, classes: Classes, dev: TokenText) -> Floats:
    """The effects of a `Discounting` under which `dev` is most likely.

    Resilient propagation follows the sign of each slope with a step of its own, which suits
    effects that bear on a few units or on all. Loading torch for its `Rprop` would add half
    to the time of the whole command.
    """
    discounting = Discounting(classes)
    effects, directions = np.zeros((2, discounting.effect_count))
    if not len(dev):
        return effects
    held_out = HeldOutLikelihood(graph, classes, dev)
    steps = np.full(len(effects), _FIRST_STEP)
    for _ in range(_STEPS):
        discounts = discounting.discounts(effects)
        slopes = discounting.effect_slopes(discounts, held_out.slopes(discounts))
        signs = np.sign(slopes - _PRIOR_PRECISION * effects)
        overshot = signs * directions < 0
        steps *= np.where(overshot, 0.5, np.where(signs * directions > 0, 1.2, 1))
        directions = np.where(overshot, 0, signs)
        effects += directions * steps.clip(None, 0.3)
    return effects
