"""The cost of Morfessor Baseline 2.0, in nats, term for term as the `morfessor` package has it.

    corpus       weight * [(N+B) ln(N+B) - B ln B - sum of f ln f over morphs]
    frequencies  F(N-1) - F(M-1) - F(N-M)
    spelling     (T+M) ln(T+M) - M ln M - F(M) - sum of t ln t over atoms
    alphabet     F(T+M-1) - F(A) - F(T+M-A-1)
    annotations  annotation weight * [n ln(N+B) - b ln B - sum of a ln f over annotated morphs]

B words are N morph tokens; M morphs are spelled with T atoms of A kinds; F is the log factorial.
The b annotated words are n tokens, word ends included.
"""

import math
from typing import Any

import numpy as np

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats

TOTALS = np.dtype(
    [
        ("words", "i8"),
        ("tokens", "i8"),
        ("morphs", "i8"),
        ("lexicon_atoms", "i8"),
        ("alphabet", "i8"),
        ("annotated_words", "i8"),
        ("annotated_tokens", "i8"),
        ("corpus_weight", "f8"),
        ("annotation_weight", "f8"),
        ("token_price", "f8"),
        ("morph_price", "f8"),
    ]
)
MISSING_MORPH_LOG_COUNT = -9999.9
"""What stands for `ln 0` when an annotation needs a morph that the lexicon lacks."""
# Numba compiles a function anew for each literal argument, but not for a NumPy scalar.
ZERO: Any = np.int64(0)
ONE: Any = np.int64(1)
_MAX_TABULATED = 1 << 16
_EXACT_FACTORIALS = 20
_LOG_TWO_PI = math.log(2 * math.pi)


def log_table(largest: int) -> Floats:
    """`n ln n` and `ln n!` in turn for each `n`, as far as most counts go."""
    logs = np.zeros(2 * min(max(largest + 1, _EXACT_FACTORIALS), _MAX_TABULATED))
    _tabulate(logs)
    return logs


@lean_kernel
def _tabulate(logs: Floats) -> None:
    for number in range(1, len(logs) // 2):
        logs[2 * number] = n_log_n(logs[:0], number)
        if number < _EXACT_FACTORIALS:
            logs[2 * number + 1] = logs[2 * number - 1] + math.log(number)
        else:
            logs[2 * number + 1] = log_factorial(logs[:0], number)


@lean_kernel
def n_log_n(logs: Floats, number: int) -> Any:
    """`n ln n`, and 0 for `n` below 2."""
    if np.uint64(2 * number) < np.uint64(len(logs)):
        return logs[np.uint64(2 * number)]
    return number * math.log(number) if number > 0 else 0.0


@lean_kernel
def log_factorial(logs: Floats, number: int) -> Any:
    """`ln n!`, by Stirling's formula from 20 on, and 0 for `n` below 2."""
    if np.uint64(2 * number) < np.uint64(len(logs)):
        return logs[np.uint64(2 * number + 1)]
    return (number + 0.5) * math.log(number) - number + 0.5 * _LOG_TWO_PI if number > 0 else 0.0


@lean_kernel
def size_cost(
    logs: Floats, totals: Any, more_tokens: int, more_morphs: int, more_atoms: int
) -> Any:
    """The terms that depend on N, M and T, after these grow by so much."""
    tokens = totals["tokens"] + more_tokens
    morphs = totals["morphs"] + more_morphs
    symbols = totals["lexicon_atoms"] + more_atoms + morphs
    cost = (
        totals["corpus_weight"] * n_log_n(logs, tokens + totals["words"])
        + log_factorial(logs, tokens - 1)
        - log_factorial(logs, morphs - 1)
        - log_factorial(logs, tokens - morphs)
        + n_log_n(logs, symbols)
        - n_log_n(logs, morphs)
        - log_factorial(logs, morphs)
        + log_factorial(logs, symbols - 1)
        - log_factorial(logs, symbols - totals["alphabet"] - 1)
    )
    if totals["annotated_tokens"]:
        weight = totals["annotation_weight"] * totals["annotated_tokens"]
        cost += weight * math.log(tokens + totals["words"])
    return cost


@lean_kernel
def fixed_cost(logs: Floats, totals: Any) -> Any:
    """The terms that no split changes."""
    return -(
        totals["corpus_weight"] * n_log_n(logs, totals["words"])
        + log_factorial(logs, totals["alphabet"])
        + totals["annotation_weight"] * totals["annotated_words"] * math.log(totals["words"])
    )


@lean_kernel
def count_cost(logs: Floats, totals: Any, count: int, annotated: int) -> Any:
    """The terms that depend on the count of one morph."""
    cost = -totals["corpus_weight"] * n_log_n(logs, count)
    if annotated:
        log_count = math.log(count) if count > 0 else MISSING_MORPH_LOG_COUNT
        cost -= totals["annotation_weight"] * annotated * log_count
    return cost
