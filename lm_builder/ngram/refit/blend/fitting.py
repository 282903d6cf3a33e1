"""Fitting a weigher so that the smoothed model gives held-out text the highest likelihood."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from corpora.support.progress import progress
from corpora.tokens import Floats
from lm_builder.ngram.refit.blend.evidence import Evidence
from lm_builder.ngram.refit.blend.weigher import Weigher
from lm_builder.ngram.refit.budget.matching import Lookups
from lm_builder.ngram.refit.budget.smoothing import uniform_probability
from lm_builder.ngram.trie import ROOT

_STEPS = 300
_PEAK_RATE = 0.03
_PRIOR_PRECISION = 100.0
"""Pulls each weight towards 0, so that a small dev text changes little."""
_STAND_INS = 6
"""About this many n-grams of a context, in each text, stand for those that dev does not use."""
_ROWS_AT_ONCE = 1 << 15


def fit_weigher(weigher: Weigher, evidence: Evidence, orders: Sequence[Lookups]) -> None:
    """Fit in place, by Adam on the whole held-out text at once."""
    units = len(orders[0].places)
    if not units:
        return
    held_out = _HeldOut(evidence, orders)
    weigher.standardize(held_out.features)
    decay = _PRIOR_PRECISION / units
    optimizer = torch.optim.Adam(weigher.parameters(), betas=(0.85, 0.98), weight_decay=decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _PEAK_RATE, _STEPS, pct_start=0.1, cycle_momentum=False
    )
    with progress("Weighing real and sampled n-grams", _STEPS) as bar:
        for _ in range(_STEPS):
            optimizer.zero_grad()
            held_out.loss(weigher).backward()
            optimizer.step()
            schedule.step()
            bar.advance()


class _HeldOut:
    """The n-grams on which the likelihood depends: those used, and a sample of their siblings."""

    def __init__(self, evidence: Evidence, orders: Sequence[Lookups]):
        contexts = np.unique(np.concatenate([order.contexts for order in orders]))
        used = np.concatenate([order.nodes for order in orders])
        nodes, multiples = _stand_ins(evidence, contexts, used)
        self.features, self._counts = evidence.of(nodes)
        self._multiples = torch.from_numpy(multiples).float()
        self._uniform = uniform_probability(evidence.graph)
        self._context_count = len(contexts)
        self._contexts = torch.from_numpy(contexts.searchsorted(evidence.graph.parent[nodes]))
        self._orders = [
            (
                torch.from_numpy(order.places),
                torch.from_numpy(contexts.searchsorted(order.contexts)),
                torch.from_numpy(nodes.searchsorted(order.nodes)),
            )
            for order in orders
        ]

    def loss(self, weigher: Weigher) -> Tensor:
        """The cross-entropy of a unit."""
        blocks = self.features.split(_ROWS_AT_ONCE), self._counts.split(_ROWS_AT_ONCE)
        counts, discounts = map(torch.cat, zip(*map(weigher, *blocks), strict=True))
        zeros = torch.zeros(self._context_count)
        totals = zeros.index_add(0, self._contexts, counts * self._multiples)
        taken = zeros.index_add(0, self._contexts, counts * self._multiples * discounts)
        kept = counts * (1 - discounts)  # 0 for the root, which stands for an unlisted unit.
        probability = torch.full([len(self._orders[0][0])], self._uniform)
        for places, contexts, rows in self._orders:
            mass = kept.index_select(0, rows)
            mass = mass + taken.index_select(0, contexts) * probability.index_select(0, places)
            probability = probability.index_copy(0, places, mass / totals.index_select(0, contexts))
        return -probability.log().mean()


def _stand_ins(
    evidence: Evidence, contexts: NDArray[np.integer], used: NDArray[np.integer]
) -> tuple[NDArray[np.intp], Floats]:
    """Some n-grams of these contexts, in order from the root, and how many each stands for.

    An n-gram belongs to the first text that has it. Those of one context and text are drawn in
    proportion to their counts, and scaled to the sum of the counts.
    """
    parent = evidence.graph.parent
    members = np.flatnonzero(np.isin(parent, contexts, kind="table"))
    counts = evidence.counts(members).numpy()
    text = (counts > 0).argmax(1)
    size = counts[np.arange(len(members)), text].astype(np.float64)
    certain = np.isin(members, used, kind="table") | (parent[members] == ROOT)
    group = 1 + contexts.searchsorted(parent[members]) * counts.shape[1] + text
    group[certain] = 0
    totals = np.bincount(group, size)[group]
    chance = np.where(certain, 1, np.minimum(_STAND_INS * size / totals, 1))
    # Steps of 1 along the running sum of the chances leave no group without a draw.
    by_group = np.argsort(group, kind="stable")
    drawn = chance == 1
    running = np.cumsum(np.where(drawn, 0, chance)[by_group])
    drawn[by_group] |= np.diff(np.floor(running), prepend=0) > 0
    multiples = 1 / chance[drawn]
    found = np.bincount(group[drawn], size[drawn] * multiples)[group[drawn]]
    return members[drawn], multiples * totals[drawn] / found
