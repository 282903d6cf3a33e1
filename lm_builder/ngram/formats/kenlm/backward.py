"""A model as KenLM walks it: from an n-gram's last unit back to its first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corpora.support.compiled import kernel
from corpora.tokens import Ids
from lm_builder.ngram.trie import ABSENT, Level, Weights, parents_of

_NO_IDS = np.zeros(0, np.int32)
_NO_WEIGHTS = np.zeros(0, np.float32)


@dataclass
class BackwardLevel:
    """The n-grams of one order: the model's own, and then fillers.

    A filler is a suffix that pruning removed. The walk to a longer n-gram passes through it, so
    it is stored, with the probability that backing off would give it.
    """

    first_units: Ids
    suffixes: Ids
    """Each n-gram without its first unit, as a node of the order below."""
    log10_probability: Weights
    log10_backoff: Weights
    """Empty on the top level. Minus zero tells KenLM that no history needs the n-gram."""
    fillers: dict[int, int] = field(default_factory=dict)
    """The node of each filler, by its history and last unit."""

    def __len__(self) -> int:
        return len(self.first_units)


def backward_levels(levels: Sequence[Level]) -> list[BackwardLevel]:
    """At least two orders, since KenLM loads no fewer, with every suffix present."""
    if len(levels) == 1:
        [only] = levels
        childless = np.zeros(len(only) + 1, np.int32)
        levels = [
            Level(only.tokens, childless, only.log10_probability, np.zeros(len(only), np.float32)),
            Level(_NO_IDS, _NO_IDS, _NO_WEIGHTS, _NO_WEIGHTS),
        ]
    backward = [BackwardLevel(levels[0].tokens, _NO_IDS, *_weights(levels[0]))]
    for below, level in pairwise(levels):
        histories = parents_of(below.first_child)
        suffixes = _suffixes(levels, backward, len(backward), histories, level.tokens)
        first_units = backward[-1].first_units[histories]
        backward.append(BackwardLevel(first_units, suffixes, *_weights(level)))
    return backward


def _weights(level: Level) -> tuple[Weights, Weights]:
    backoff = level.log10_backoff + np.float32(0)
    if len(backoff):
        backoff[(backoff == 0) & (level.first_child[1:] == level.first_child[:-1])] = -0.0
    return level.log10_probability, backoff


def _suffixes(
    levels: Sequence[Level], backward: list[BackwardLevel], depth: int, histories: Ids, units: Ids
) -> Ids:
    """The suffixes of n-grams at `depth`, each given as a history and a unit. Adds fillers."""
    if depth == 1:
        return units
    shorter = backward[depth - 1].suffixes[histories]
    nodes = _children(levels[depth - 2].first_child, levels[depth - 1].tokens, shorter, units)
    absent = np.flatnonzero(nodes == ABSENT)
    if len(absent):
        keys = shorter[absent].astype(np.int64) << 32 | units[absent]
        nodes[absent] = _fillers(levels, backward, depth - 1, keys)
    return nodes


def _fillers(
    levels: Sequence[Level], backward: list[BackwardLevel], depth: int, keys: NDArray[np.int64]
) -> Ids:
    level, below = backward[depth], backward[depth - 1]
    distinct, places = np.unique(keys, return_inverse=True)
    known = np.array([level.fillers.get(key, ABSENT) for key in distinct.tolist()], np.int32)
    new = distinct[known == ABSENT]
    known[known == ABSENT] = nodes = len(level) + np.arange(len(new))
    level.fillers.update(zip(new.tolist(), nodes.tolist(), strict=True))
    histories, units = (new >> 32).astype(np.int32), new.astype(np.int32)
    suffixes = _suffixes(levels, backward, depth, histories, units)
    backed_off = below.log10_backoff[histories] + below.log10_probability[suffixes]
    level.first_units = np.append(level.first_units, below.first_units[histories])
    level.suffixes = np.append(level.suffixes, suffixes)
    level.log10_probability = np.append(level.log10_probability, backed_off)
    level.log10_backoff = np.append(level.log10_backoff, np.full(len(new), -0.0, np.float32))
    return known[places]


@kernel
def _children(first_child: Ids, child_units: Ids, parents: Ids, units: Ids) -> Ids:
    """Each parent's child with that unit. A parent past the end is a filler, and has none."""
    nodes = np.empty(len(parents), np.int32)
    # Apart from the searches, so that the processor waits for many of these reads at once.
    ends = np.empty(len(parents), np.int32)
    last = len(first_child) - 1
    for place, parent in enumerate(parents):
        nodes[place], ends[place] = (
            first_child[min(parent, last)],
            first_child[min(parent + 1, last)],
        )
    for place, unit in enumerate(units):
        node, span = nodes[place], ends[place] - nodes[place]
        while span > 1:
            half = span >> 1
            node += half * (child_units[node + half] <= unit)
            span -= half
        nodes[place] = node if span and child_units[node] == unit else ABSENT
    return nodes
