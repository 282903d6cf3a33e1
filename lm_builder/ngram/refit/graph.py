"""The form in which back-off models are refitted: plain probabilities and links, in flat arrays."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.compiled import kernel
from corpora.support.errors import InputError
from corpora.tokens import Floats, Ids, Offsets, offsets_of
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import NEVER, ROOT, Level, Trie, parents_of

Mask = NDArray[np.bool_]

START_NODE = SENTENCE_START_ID + 1
BYTES_PER_NODE = 150
"""What smoothing, mixing or pruning a graph takes at its peak."""
SMALLEST = 10.0**NEVER
"""Stands for a probability of 0, so that ratios and logarithms stay finite."""
ROUNDING = 1e-12
"""The share of a sum that is taken to be left when nearly all of it is subtracted."""
_ARPA_PRECISION = 1e-6
"""Below this, what is left of a sum of stored probabilities is rounding noise."""


class Graph(NamedTuple):
    """N-grams numbered as in a `Trie`: the root, then order after order.

    Each n-gram `hw` is also a context. Refitting needs every prefix and every suffix stored.
    """

    level_starts: Offsets
    """The first node of each level, and then the number of nodes."""
    tokens: Ids
    parent: Ids
    """`h`: the n-gram without its last unit."""
    suffix: Ids
    """The n-gram without its first unit."""
    probability: Floats
    backoff: Floats
    """1 for an n-gram that nothing extends; 0 for the root."""

    @property
    def ngrams(self) -> int:
        """The number of n-grams of all orders."""
        return len(self.tokens) - 1

    @property
    def level_slices(self) -> list[slice]:
        """The nodes of each order."""
        return [slice(start, end) for start, end in pairwise(self.level_starts.tolist())]

    def select(self, kept: Mask) -> "Graph":
        """The kept nodes, among which must be the prefix and the suffix of each."""
        nodes = np.flatnonzero(kept)
        renumbered = np.cumsum(kept, dtype=np.int32) - np.int32(1)
        return Graph(
            np.searchsorted(nodes, self.level_starts),
            self.tokens[nodes],
            renumbered[self.parent[nodes]],
            renumbered[self.suffix[nodes]],
            self.probability[nodes],
            self.backoff[nodes],
        )


def check_memory(needed: int, memory: int | None) -> None:
    """Refuse work that may not fit, since a graph cannot go to temporary files."""
    if memory is not None and needed > memory:
        raise InputError(
            "`max_ngrams` and `sources` work in memory, and one step may need "
            f"{(needed >> 20) + 1:,}M; raise `memory`, or use `prune`"
        )


def graph_of(model: NgramModel) -> Graph:
    """A copy of a model that can be refitted."""
    model.checked()
    trie = model.linked
    graph = Graph(
        trie.level_starts,
        trie.tokens,
        np.append(np.int32(ROOT), parents_of(trie.first_child)),
        trie.suffix,
        _plain(trie.log10_probability),
        _plain(np.pad(trie.log10_backoff, (0, len(trie.tokens) - len(trie.log10_backoff)))),
    )
    graph.probability[graph.tokens == SENTENCE_START_ID] = SMALLEST
    graph.probability[ROOT] = graph.backoff[ROOT] = 0
    return graph


def has_all_suffixes(trie: Trie | Graph) -> bool:
    """Whether each n-gram backs off to the order just below."""
    starts = trie.level_starts
    bounds = zip(starts, starts[1:], starts[2:], strict=False)
    return all((trie.suffix[start:end] >= below).all() for below, start, end in bounds)


def _plain(log10_values: NDArray[np.float32]) -> Floats:
    return np.exp(log10_values.clip(NEVER, -NEVER).astype(np.float64) * math.log(10))


def model_of(graph: Graph, units: Sequence[str]) -> NgramModel:
    """The model, without empty orders. An empty second order stays, since KenLM wants one."""
    slices = graph.level_slices
    slices[2:] = [level for level in slices[2:] if level.stop > level.start]
    levels = []
    for level, above in zip(slices, [*slices[1:], None], strict=True):
        first_child, backoff = np.zeros(0, np.int64), np.zeros(0)
        if above is not None:
            parents = graph.parent[above] - level.start
            first_child = offsets_of(np.bincount(parents, minlength=level.stop - level.start))
            backoff = graph.backoff[level]
        levels.append(
            Level(
                graph.tokens[level],
                first_child.astype(np.int32),
                np.log10(graph.probability[level].clip(SMALLEST, 1)).astype(np.float32),
                np.log10(backoff.clip(SMALLEST)).astype(np.float32),
            )
        )
    return NgramModel(units, levels)


@kernel
def mass_below(graph: Graph) -> Floats:
    """For each context, what the next shorter one gives to the units that it does not list."""
    parent, suffix, probability = graph.parent, graph.suffix, graph.probability
    mass = np.ones(len(parent))
    for node in range(graph.level_starts[1], len(parent)):
        mass[parent[node]] -= probability[suffix[node]]
    for node in range(len(parent)):
        mass[node] = max(mass[node], ROUNDING)
    return mass


def normalize(graph: Graph, unlisted: Floats) -> None:
    """Make each context sum to 1, given the mass that it means for the units it does not list."""
    while True:
        _rescale(graph.parent, graph.probability, unlisted, graph.backoff)
        below = mass_below(graph)
        # No weight can carry mass to units for which the shorter context has next to nothing.
        stuck = (below < _ARPA_PRECISION) & (graph.backoff > 10 * _ARPA_PRECISION)
        if not stuck.any():
            break
        unlisted = np.where(stuck, below, graph.backoff)
    np.divide(graph.backoff, below, out=graph.backoff)


@kernel
def _rescale(parent: Ids, probability: Floats, unlisted: Floats, scaled_unlisted: Floats) -> None:
    total = np.zeros(len(parent))
    for node in range(1, len(parent)):
        total[parent[node]] += probability[node]
    for node in range(1, len(parent)):
        total[node] += unlisted[node]
        scaled_unlisted[node] = unlisted[node] / total[node]
        probability[node] = max(probability[node] / total[parent[node]], SMALLEST)
