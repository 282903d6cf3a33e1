"""A natural logarithm for the loops of a `vector_kernel`."""

import math

import numpy as np

from corpora.support.kernels.compiled import inline_kernel

_LOG_OF_2 = math.log(2)
_BITS_OF_ROOT_OF_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inline_kernel
def vector_log(value: float) -> float:
    """To 11 digits, by the series of artanh. A loop that calls `math.log` is not vectorised."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _BITS_OF_ROOT_OF_HALF) >> 52
    near_1 = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (near_1 - 1) / (near_1 + 1)
    square = ratio * ratio
    tail = 1 / 7 + square * (1 / 9 + square * (1 / 11 + square * (1 / 13)))
    series = 1 + square * (1 / 3 + square * (1 / 5 + square * tail))
    return float(np.int32(exponent) * _LOG_OF_2 + 2 * ratio * series)
