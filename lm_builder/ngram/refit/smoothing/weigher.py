"""A small network that says how far the counts of an n-gram are to be trusted.

It is written in NumPy, since loading torch would take longer than fitting it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lm_builder.ngram.refit.smoothing.interpolation import USUAL_ODDS, Singles

_HIDDEN = 32
_LARGEST_EFFECT_ON_ODDS = 8.0
_LARGEST_EFFECT_ALONE, _LARGEST_EFFECT_AMONG_TEXTS = 0.7, 3.0
"""On the log of a count. Fitting sees a sample of each context, and would miss a rare huge one."""
_LEAST_SPREAD = 0.3
_ROWS_A_PRODUCT = 128
"""Products this small stay in the cache, and on one thread."""


class Verdict(NamedTuple):
    """What the weigher says of some n-grams, and what its gradient needs."""

    weighed_count: Singles
    """The weighted sum of the counts."""
    discount: Singles
    """The share of it that goes to the shorter context."""
    by_text: Singles
    squashed: Singles
    hidden: Singles


class Weigher:
    """Unfitted, it adds up the counts by their prior weights and gives the usual discounts."""

    def __init__(self, features: int, prior_weights: Sequence[float]):
        self._prior_weights = np.array(prior_weights, np.float32)
        texts, outputs = len(prior_weights), len(prior_weights) + 1
        on_counts = _LARGEST_EFFECT_ALONE if texts == 1 else _LARGEST_EFFECT_AMONG_TEXTS
        self._bounds = np.array([[on_counts]] * texts + [[_LARGEST_EFFECT_ON_ODDS]], np.float32)
        self.weights = np.zeros(features * (_HIDDEN + outputs) + _HIDDEN * outputs, np.float32)
        self._first, self._direct, self._second = self._layers(self.weights, features)
        self._first[:] = np.random.default_rng(0).uniform(-1, 1, self._first.shape) / features**0.5
        self._whitening = np.eye(features, dtype=np.float32)
        self.is_whitened = False

    def whiten(self, features: Singles) -> None:
        """Let the weights act on uncorrelated features, since it is ratios of counts that tell."""
        self.is_whitened = True
        mean = features.mean(0, dtype=np.float64)[:-1]
        centred = features[:, :-1] - mean.astype(np.float32)
        spreads, axes = np.linalg.eigh(_summed_products(centred, centred.copy()) / len(centred))
        self._whitening[:-1, :-1] = axes / np.sqrt(spreads.clip(_LEAST_SPREAD**2)) @ axes.T
        self._whitening[-1, :-1] = -mean @ self._whitening[:-1, :-1]

    def judge(self, features: Singles, counts: Singles) -> Verdict:
        """Weigh n-grams by their features, given their count in each text."""
        hidden = _product(features, self._whitening @ self._first)
        np.maximum(hidden, 0, out=hidden)
        effects = _product(hidden, self._second)
        effects += _product(features, self._whitening @ self._direct)
        squashed = np.tanh(np.divide(effects.T, self._bounds, order="C"))
        *factors, odds = np.exp(squashed * self._bounds)
        weighted = np.multiply(counts.T, self._prior_weights[:, None], order="C")
        odds *= USUAL_ODDS
        by_text = weighted * factors
        return Verdict(by_text.sum(0), odds / (odds + weighted.sum(0)), by_text, squashed, hidden)

    def slopes(
        self, features: Singles, verdict: Verdict, by_count: Singles, by_discount: Singles
    ) -> Singles:
        """Turn a gradient by the counts and the discounts into one by `weights`."""
        by_odds = by_discount * verdict.discount * (1 - verdict.discount)
        by_effects = np.stack([*(verdict.by_text * by_count), by_odds], 1)
        by_effects *= 1 - verdict.squashed.T**2
        by_hidden = _product(by_effects, self._second.T.copy())
        by_hidden *= verdict.hidden > 0
        slopes = np.empty_like(self.weights)
        first, direct, second = self._layers(slopes, features.shape[1])
        first[:] = self._whitening.T @ _summed_products(features, by_hidden)
        direct[:] = self._whitening.T @ _summed_products(features, by_effects)
        second[:] = _summed_products(verdict.hidden, by_effects)
        return slopes

    @staticmethod
    def _layers(flat: Singles, features: int) -> tuple[Singles, Singles, Singles]:
        first, rest = np.split(flat, [features * _HIDDEN])
        direct, second = np.split(rest.reshape(features + _HIDDEN, -1), [features])
        return first.reshape(features, _HIDDEN), direct, second


def _blocks(rows: Singles) -> tuple[Singles, Singles]:
    """A stack of whole blocks, and the rows that are left."""
    whole = len(rows) - len(rows) % _ROWS_A_PRODUCT
    return rows[:whole].reshape(-1, _ROWS_A_PRODUCT, rows.shape[1]), rows[whole:]


def _product(rows: Singles, weights: Singles) -> Singles:
    product = np.empty((len(rows), weights.shape[1]), np.float32)
    for block, out in zip(_blocks(rows), _blocks(product), strict=True):
        np.matmul(block, weights, out=out)
    return product


def _summed_products(left: Singles, right: Singles) -> Singles:
    """`left.T @ right`."""
    (left, left_rest), (right, right_rest) = _blocks(left), _blocks(right)
    total: Singles = (left.transpose(0, 2, 1) @ right).sum(0) + left_rest.T @ right_rest
    return total
