"""A linked trie as an automaton whose states are nodes: one unit at a time, or a range of units."""

import math

import numpy as np

from corpora.reserved import SENTENCE_START_ID
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats
from lm_builder.ngram.trie import (
    ABSENT,
    ROOT,
    SUM_STRIDE,
    Trie,
    find_child,
    suffix_of,
)

_LOG2_OF_10 = math.log2(10)


@lean_kernel
def plain(log10_value: float) -> float:
    """The number that has this logarithm."""
    return float(np.exp2(log10_value * _LOG2_OF_10))


@lean_kernel
def extension(trie: Trie, state: int, unit: int) -> int:
    """The node that extends `state` by `unit`, or `ABSENT`. The root has every unit."""
    return unit + 1 if state == ROOT else find_child(trie.first_child, trie.tokens, state, unit)


@lean_kernel
def step(trie: Trie, state: int, unit: int) -> tuple[float, int]:
    """The log10 probability of a unit, and the shortest state that scores like its history."""
    score, context = 0.0, state
    node = extension(trie, context, unit)
    while node == ABSENT:
        score += trie.log10_backoff[context]
        context = suffix_of(trie.suffix, context)
        node = extension(trie, context, unit)
    score += trie.log10_probability[node]
    while _is_no_context(trie, node):
        node = suffix_of(trie.suffix, node)
    return score, node


@lean_kernel
def _is_no_context(trie: Trie, node: int) -> bool:
    """Whether every unit is as likely after an n-gram as after its suffix."""
    if node >= len(trie.log10_backoff):
        return True
    is_leaf: bool = trie.first_child[node] == trie.first_child[node + 1]
    return is_leaf and node != ROOT and not trie.log10_backoff[node]


@lean_kernel
def listed_mass(trie: Trie, context: int, start: int, end: int) -> tuple[float, float]:
    """What a context, and the next shorter one, give to a range of the context's children."""
    first, last = (start + SUM_STRIDE - 1) // SUM_STRIDE, (end - 1) // SUM_STRIDE
    if first >= last:
        return added_up(trie, context, start, end)
    head = added_up(trie, context, start, first * SUM_STRIDE)
    tail = added_up(trie, context, last * SUM_STRIDE, end)
    sums = trie.running_sums
    return (
        head[0] + sums[last, 0] - sums[first, 0] + tail[0],
        head[1] + sums[last, 1] - sums[first, 1] + tail[1],
    )


@lean_kernel
def added_up(trie: Trie, context: int, start: int, end: int) -> tuple[float, float]:
    """`listed_mass` without the running sums."""
    own = below = 0.0
    for node in range(start, end):
        if trie.tokens[node] == SENTENCE_START_ID:
            continue
        own += plain(trie.log10_probability[node])
        shorter, listed = suffix_of(trie.suffix, context), suffix_of(trie.suffix, node)
        log10_below = np.float64(trie.log10_probability[listed])
        # In a pruned model the next shorter context may itself back off.
        while shorter != ROOT and listed < trie.first_child[shorter]:
            log10_below += trie.log10_backoff[shorter]
            shorter = suffix_of(trie.suffix, shorter)
        below += plain(log10_below)
    return own, below


def distribution(trie: Trie, state: int) -> Floats:
    """The log10 probability of every unit in a state."""
    contexts = []
    while state != ROOT:
        contexts.append(state)
        state = suffix_of(trie.suffix, state)
    scores = trie.log10_probability[1 : trie.level_starts[1]].astype(np.float64)
    for context in reversed(contexts):
        children = slice(*trie.first_child[context : context + 2])
        scores += trie.log10_backoff[context]
        scores.put(trie.tokens[children], trie.log10_probability[children], mode="clip")
    scores[SENTENCE_START_ID] = -np.inf
    return scores
