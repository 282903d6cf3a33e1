"""Confidence intervals and paired tests for ratios of sums over sentences."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

RESAMPLES = 1000
SIGNIFICANCE = 0.05
_MOST_ENUMERATED = 20


def resampled_ratios(numerators: ArrayLike, denominators: ArrayLike) -> Floats:
    """The ratio of sums in each bootstrap resample of the sentences.

    `numerators` holds one row for each system, and so does the result. All systems see the
    same resamples.
    """
    table = np.vstack([np.atleast_2d(numerators), denominators])
    sentences = table.shape[1]
    random = np.random.default_rng(0)
    if table.dtype.kind == "i":
        # Counts repeat, so it is enough to draw how often each distinct column is taken.
        table = table[:, np.lexsort(table)]
        firsts = np.flatnonzero(np.append(True, np.diff(table).any(axis=0)))
        shares = np.diff(firsts, append=sentences) / sentences
        sums = table[:, firsts] @ random.multinomial(sentences, shares, RESAMPLES).T
    else:
        draws = (random.integers(sentences, size=sentences) for _ in range(RESAMPLES))
        weights = (np.bincount(drawn, minlength=sentences) for drawn in draws)
        sums = np.column_stack([(table * times).sum(axis=1) for times in weights])
    ratios: Floats = sums[:-1] / np.maximum(sums[-1], 1)
    return ratios


def interval(ratios: Floats) -> tuple[float, float]:
    """The 95% interval of one system's resampled ratios."""
    ordered, tail = np.sort(ratios), round(len(ratios) * SIGNIFICANCE / 2)
    return float(ordered[tail]), float(ordered[-1 - tail])


def paired_p_value(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sided p-value of the claim that two systems do equally well on the same sentences.

    This is a permutation test: under that claim, each sentence's difference could as well have
    the other sign. Unlike a bootstrap, it holds however few sentences differ.
    """
    differences = np.subtract(first, second, dtype=np.float64)
    sizes, observed = np.abs(differences[differences != 0]), abs(differences.sum())
    if len(sizes) > _MOST_ENUMERATED:
        # The sum is close to normal; the smallest step corrects for its being discrete.
        return math.erfc(max(observed - sizes.min(), 0) / math.sqrt(2 * np.square(sizes).sum()))
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return float(np.mean(np.abs(sums) >= observed - 1e-9 * sizes.sum()))
