"""Tables of a few values that stand for all the weights of one order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from lm_builder.ngram.trie import NEVER, Weights

_SAMPLES_FOR_EACH_VALUE = 256
_ROUNDS = 10
_BLOCK = 1024


class Quantized(NamedTuple):
    """Weight `i` is about `table[codes[i]]`."""

    table: Weights
    codes: NDArray[np.uint32]


def quantize_probabilities(weights: Weights, bits: int) -> Quantized:
    """Every code is free to use."""
    return _nearest(np.minimum(weights, 0), 1 << bits)


def quantize_backoffs(weights: Weights, bits: int) -> Quantized:
    """The first two codes are minus and plus zero, which KenLM tells apart."""
    others = np.flatnonzero(weights)
    table, other_codes = _nearest(weights[others], (1 << bits) - 2)
    codes = (~np.signbit(weights)).astype(np.uint32)
    codes[others] = other_codes + 2
    return Quantized(np.append(np.array([-0.0, 0.0], np.float32), table), codes)


def _nearest(weights: Weights, size: int) -> Quantized:
    weights = np.maximum(weights, np.float32(NEVER))
    values = _least_squares_values(weights, size) if len(weights) else np.zeros(1, np.float32)
    codes = _cells_of(weights, np.append(np.float32(-np.inf), (values[1:] + values[:-1]) / 2))
    return Quantized(np.pad(values, (0, size - len(values)), "edge"), codes)


def _least_squares_values(weights: Weights, size: int) -> Weights:
    """Lloyd's algorithm on a sample, from cells as dense as the cube root of the weights are."""
    step = len(weights) // (size * _SAMPLES_FOR_EACH_VALUE) + 1
    sample = np.sort(np.append(weights[::step], [weights.min(), weights.max()]).astype(np.float64))
    values = np.unique(sample)
    if len(values) > size:
        spread = np.cumsum(np.diff(sample, prepend=sample[0]) ** (2 / 3))
        borders = np.interp(np.arange(1, size) * spread[-1] / size, spread, sample)
        sums = np.append(0, np.cumsum(sample))
        for _ in range(_ROUNDS):
            cells = np.unique(np.r_[0, sample.searchsorted(borders), len(sample)])
            values = np.diff(sums[cells]) / np.diff(cells)
            borders = (values[1:] + values[:-1]) / 2
    return values.astype(np.float32)


@kernel
def _cells_of(weights: Weights, lower_borders: Weights) -> NDArray[np.uint32]:
    """A binary search, halving for many weights at once so that no step waits for the last."""
    cells = np.zeros(len(weights), np.uint32)
    for first in range(0, len(weights), _BLOCK):
        block, found = weights[first : first + _BLOCK], cells[first : first + _BLOCK]
        span = len(lower_borders)
        while span > 1:
            half = np.uint32(span >> 1)
            for place in range(len(block)):
                found[place] += half * (lower_borders[found[place] + half] <= block[place])
            span -= span >> 1
    return cells
