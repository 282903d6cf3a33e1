"""Confidence intervals and paired tests for ratios of sums over sentences."""

import numpy as np
from numpy.typing import ArrayLike

from corpora.tokens import Floats

RESAMPLES = 1000


def resampled_ratios(numerators: ArrayLike, denominators: ArrayLike) -> Floats:
    """The ratio of sums in each bootstrap resample of the sentences.

    `numerators` holds one row for each system, and so does the result. All systems see the
    same resamples, which is what makes a test paired.
    """
    above = np.atleast_2d(np.asarray(numerators, np.float64))
    below = np.asarray(denominators, np.float64)
    sentences = len(below)
    random = np.random.default_rng(0)
    ratios = np.empty((len(above), RESAMPLES))
    for resample in range(RESAMPLES):
        weights = np.bincount(random.integers(sentences, size=sentences), minlength=sentences)
        ratios[:, resample] = (above * weights).sum(axis=1) / max((below * weights).sum(), 1)
    return ratios


def interval(ratios: Floats) -> tuple[float, float]:
    """The 95% interval of one system's resampled ratios."""
    low, high = np.percentile(ratios, (2.5, 97.5))
    return float(low), float(high)


def paired_p_value(first: Floats, second: Floats) -> float:
    """The two-sided p-value of the claim that two systems do equally well."""
    fewest = min(np.count_nonzero(first <= second), np.count_nonzero(first >= second))
    return min(1.0, 2 * (int(fewest) + 1) / (len(first) + 1))
