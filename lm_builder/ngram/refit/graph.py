"""The form in which back-off models are refitted: plain probabilities and links, in flat arrays.

All work goes through a graph in blocks, so it gives the same result in memory and on disk.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.kernels.compiled import kernel, vector_kernel
from corpora.support.memory.disk_arrays import array_blocks, is_mapped, new_array
from corpora.tokens import Floats, Ids, Offsets
from lm_builder.ngram.blocks import (
    BLOCK_NODES,
    Arrays,
    Block,
    belongs_on_disk,
    parents_in,
    sweep,
    sweep_bytes,
    trie_blocks,
    whole_levels,
)
from lm_builder.ngram.linking import fill_suffixes
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import NEVER, ROOT, Trie, new_trie

START_NODE = SENTENCE_START_ID + 1
BYTES_PER_NODE = 76
"""What a graph in memory takes at the peak of pruning, its own 28 bytes included."""
_BYTES_PER_MODEL_NODE = 36
"""Beside a small graph there are the model that it came from, and the one that it becomes."""
_BYTES_PER_SUFFIX = 32
"""What a graph on disk holds at most, for each node of one order."""
_BYTES_PER_UNIT = 300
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

    def new_array(self, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """A zero for each node, on disk if the graph is."""
        return new_array(len(self.tokens), dtype, is_mapped(self.probability))

    def blocks(
        self, *arrays: NDArray[Any], by_suffix: Arrays = (), downwards: bool = False
    ) -> Iterator[Block]:
        """A `sweep` through every node as a context, from the root up or down to it."""
        levels = whole_levels(self.level_starts)[:: -1 if downwards else 1]
        return sweep(levels, self._cut, [*self, *arrays], by_suffix)

    def _cut(self, level: Block) -> Iterator[Block]:
        context, child, units = level.first_context, level.first_child, int(self.level_starts[1])
        while context < level.end_context:
            parents = self.parent[child : min(child + BLOCK_NODES + units, level.end_child)]
            end = min(context + BLOCK_NODES, level.end_context)
            if len(parents) > BLOCK_NODES:
                end = min(end, max(int(parents[BLOCK_NODES]), context + 1))
            end_child = child + int(parents.searchsorted(np.int32(end)))
            yield Block(context, end, child, end_child)
            context, child = end, end_child


def pruning_bytes(sizes: Sequence[int]) -> int:
    """The memory to prune a model with so many n-grams of each order."""
    on_heap = BYTES_PER_NODE + _BYTES_PER_MODEL_NODE
    return sweep_bytes(sizes, on_heap, _BYTES_PER_SUFFIX) + _BYTES_PER_UNIT * sizes[0]


def new_graph(level_starts: Offsets, on_disk: bool) -> Graph:
    """A graph of this shape, full of zeros."""
    kinds = np.int32, np.int32, np.int32, np.float64, np.float64
    return Graph(level_starts, *(new_array(int(level_starts[-1]), kind, on_disk) for kind in kinds))


def graph_of(model: NgramModel) -> Graph:
    """A copy of a model that can be refitted. A large one lies on disk."""
    model.checked()
    trie = model.trie
    graph = new_graph(trie.level_starts, belongs_on_disk(len(trie.tokens)))
    _, tokens, parent, suffix, probability, backoff = graph
    for block in trie_blocks(trie, *graph, by_suffix=[trie.tokens, trie.first_child]):
        children = block.children
        tokens[children], parent[children] = trie.tokens[children], parents_in(trie, block)
        if len(trie.suffix):
            suffix[children] = trie.suffix[children]
        else:
            fill_suffixes(trie._replace(suffix=suffix), block)
        probability[children] = _plain(trie.log10_probability[children])
        probability[children][tokens[children] == SENTENCE_START_ID] = SMALLEST
        backoff[block.contexts], backoff[children] = _plain(trie.log10_backoff[block.contexts]), 1
    backoff[ROOT] = 0
    return graph


def has_all_suffixes(trie: Trie | Graph) -> bool:
    """Whether each n-gram backs off to the order just below."""
    return all(
        part.min() >= level.first_context
        for level in whole_levels(trie.level_starts)
        for part in array_blocks(trie.suffix[level.children])
    )


def _plain(log10_values: NDArray[np.float32]) -> Floats:
    return np.exp(log10_values.clip(NEVER, -NEVER).astype(np.float64) * math.log(10))


def model_of(graph: Graph, units: Sequence[str], on_disk: bool | None = None) -> NgramModel:
    """The model, without empty orders. An empty second order stays, since KenLM wants one.

    Unless `on_disk` says otherwise, a large one lies on disk and a small one in memory.
    """
    starts = graph.level_starts.astype(np.int64)
    starts = starts[: max(int(starts.argmax()), 2) + 1]
    trie = new_trie(starts, belongs_on_disk(starts[-1]) if on_disk is None else on_disk)
    for block in graph.blocks(*trie):
        if block.first_context >= starts[-2]:
            continue
        children = block.children
        trie.tokens[children] = graph.tokens[children]
        trie.log10_probability[children] = np.log10(graph.probability[children].clip(SMALLEST, 1))
        trie.log10_backoff[block.contexts] = np.log10(graph.backoff[block.contexts].clip(SMALLEST))
        sizes = summed_by_context(graph, block, np.ones(block.end_child - block.first_child))
        trie.first_child[1:][block.contexts] = block.first_child + np.cumsum(sizes)
    trie.log10_backoff[ROOT] = 0
    return NgramModel(units, trie)


def mass_below(graph: Graph) -> Floats:
    """For each context, what the next shorter one gives to the units that it does not list."""
    mass = graph.new_array()
    for block in graph.blocks(mass, by_suffix=[graph.probability]):
        mass[block.contexts] = block_mass_below(graph, block)
    return mass


@kernel
def summed_by_context(graph: Graph, block: Block, values: Floats) -> Floats:
    """For each context of a block, the sum of the values of its children."""
    parent = graph.parent[block.first_child : block.end_child]
    sums = np.zeros(block.end_context - block.first_context)
    for child in range(len(parent)):
        sums[np.uint32(parent[child] - block.first_context)] += values[child]
    return sums


@kernel
def block_mass_below(graph: Graph, block: Block) -> Floats:
    """`mass_below` for the contexts of one block."""
    suffix = graph.suffix[block.first_child : block.end_child]
    shorter = np.empty(len(suffix))
    for child in range(len(suffix)):
        shorter[child] = graph.probability[np.uint32(suffix[child])]
    mass = summed_by_context(graph, block, shorter)
    for context in range(len(mass)):
        mass[context] = 1.0 if block.first_context == ROOT else max(1 - mass[context], ROUNDING)
    return mass


@vector_kernel
def normalize_block(graph: Graph, block: Block, unlisted: Floats) -> Floats:
    """Make each context sum to 1, given the mass that it means for the units it does not list.

    The lower orders must be done. Returns the block's `mass_below`.
    """
    parent = graph.parent[block.first_child : block.end_child]
    probability = graph.probability[block.first_child : block.end_child]
    backoff = graph.backoff[block.first_context : block.end_context]
    below, scale = block_mass_below(graph, block), summed_by_context(graph, block, probability)
    for context in range(len(below)):
        listed, left = scale[context], unlisted[context] * (block.first_context != ROOT)
        # No weight can carry mass to units for which the shorter context has next to nothing.
        if (below[context] < _ARPA_PRECISION) & (left > 10 * _ARPA_PRECISION * (listed + left)):
            left = below[context] * (listed + left)
            left = left if left <= 10 * _ARPA_PRECISION * listed else below[context] * listed
        scale[context] = 1 / (listed + left)
        backoff[context] = left * scale[context] / below[context]
    for child in range(len(parent)):
        factor = scale[np.uint32(parent[child] - block.first_context)]
        probability[child] = max(probability[child] * factor, SMALLEST)
    return below
