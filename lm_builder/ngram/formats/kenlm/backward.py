"""A model as KenLM walks it: from an n-gram's last unit back to its first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Ids
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import ABSENT, Level, Weights, find_child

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


def backward_levels(model: NgramModel) -> list[BackwardLevel]:
    """At least two orders, since KenLM loads no fewer, with every suffix present."""
    levels = model.levels
    backward = [BackwardLevel(levels[0].tokens, _NO_IDS, *_weights(levels[0]))]
    if len(levels) == 1:
        backward[0].log10_backoff = np.full(len(levels[0]), -0.0, np.float32)
        return [*backward, BackwardLevel(_NO_IDS, _NO_IDS, _NO_WEIGHTS, _NO_WEIGHTS)]
    starts = model.linked.level_starts.tolist()
    # The n-grams that begin with one unit stand together, in every order.
    borders: Ids = np.arange(len(levels[0]) + 1, dtype=np.int32)
    for depth, (below, level) in enumerate(pairwise(levels), 1):
        suffixes = model.linked.suffix[starts[depth] : starts[depth + 1]] - starts[depth - 1]
        pruned = np.flatnonzero(suffixes.view(np.uint32) >= len(below))
        if len(pruned):
            histories = (below.first_child.searchsorted(pruned, "right") - 1).astype(np.int32)
            suffixes[pruned] = _suffixes(levels, backward, depth, histories, level.tokens[pruned])
        borders = below.first_child[borders]
        first_units = np.repeat(levels[0].tokens, np.diff(borders))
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
    nodes = np.full(len(parents), ABSENT, np.int32)
    for place, parent in enumerate(parents):
        if parent + 1 < len(first_child):
            nodes[place] = find_child(first_child, child_units, parent, units[place])
    return nodes
