"""An n-gram model as an automaton whose states are integers, for decoding and sampling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpora.reserved import SENTENCE_START_ID
from corpora.support.compiled import inline_kernel, kernel
from corpora.support.errors import InputError
from corpora.tokens import Floats, Ids
from lm_builder.ngram.trie import ABSENT, MAX_NODES, Level, Weights, find_child

ROOT = 0
"""The state with no history. The unigram of unit `u` is node `u + 1`."""


class Automaton(NamedTuple):
    """All levels in one numbering, after the root. Kernels can take it as an argument."""

    tokens: Ids
    first_child: Ids
    log10_probability: Weights
    log10_backoff: Weights
    suffix: Ids
    """The longest stored proper suffix of each n-gram: where it backs off to."""


def build_automaton(levels: Sequence[Level]) -> Automaton:
    """Join the levels and link each n-gram to its suffix."""
    starts = np.cumsum([1, *map(len, levels)]).tolist()
    size = starts[-1]
    if size > MAX_NODES:
        raise InputError(f"the model has over {MAX_NODES:,} n-grams; prune it first")
    automaton = Automaton(
        np.zeros(size, np.int32),
        np.full(size + 1, size, np.int32),
        np.zeros(size, np.float32),
        np.zeros(size, np.float32),
        np.full(size, ROOT, np.int32),
    )
    automaton.first_child[ROOT] = 1
    for level, start, end in zip(levels, starts, starts[1:], strict=False):
        automaton.tokens[start:end] = level.tokens
        automaton.log10_probability[start:end] = level.log10_probability
        if level is not levels[-1]:
            automaton.first_child[start:end] = level.first_child[:-1] + end
            automaton.log10_backoff[start:end] = level.log10_backoff
    _link_suffixes(automaton.tokens, automaton.first_child, automaton.suffix)
    return automaton


@kernel
def _link_suffixes(tokens: Ids, first_child: Ids, suffix: Ids) -> None:
    for parent in range(1, len(tokens)):
        for node in range(first_child[parent], first_child[parent + 1]):
            context, found = parent, ABSENT
            while found == ABSENT:
                context = suffix[context]
                found = find_extension(first_child, tokens, context, tokens[node])
            suffix[node] = found


@inline_kernel
def find_extension(first_child: Ids, tokens: Ids, state: int, unit: int) -> int:
    """The node that extends `state` by `unit`, or `ABSENT`. The root has every unit."""
    return unit + 1 if state == ROOT else find_child(first_child, tokens, state, unit)


@kernel
def step(automaton: Automaton, state: int, unit: int) -> tuple[float, int]:
    """The log10 probability of a unit, and the shortest state that scores like its history."""
    tokens, first_child, log10_probability, log10_backoff, suffix = automaton
    score = 0.0
    while True:
        node = find_extension(first_child, tokens, state, unit)
        if node != ABSENT:
            break
        score += log10_backoff[state]
        state = suffix[state]
    score += log10_probability[node]
    while node != ROOT and first_child[node] == first_child[node + 1] and not log10_backoff[node]:
        node = suffix[node]
    return score, node


def distribution(automaton: Automaton, state: int) -> Floats:
    """The log10 probability of every unit in a state."""
    children = slice(*automaton.first_child[state : state + 2])
    if state == ROOT:
        scores = automaton.log10_probability[children].astype(np.float64)
    else:
        scores = distribution(automaton, automaton.suffix[state]) + automaton.log10_backoff[state]
        scores[automaton.tokens[children]] = automaton.log10_probability[children]
    scores[SENTENCE_START_ID] = -np.inf
    return scores
