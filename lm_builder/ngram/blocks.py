"""Going through a model in blocks, so that one on disk takes little memory.

An n-gram's prefix lies near that of its neighbour, but its suffix may lie anywhere in the order
below. So what has to be held is a block, and a few arrays of that one order.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.memory.disk_arrays import is_mapped, release, release_part
from corpora.tokens import Offsets
from lm_builder.ngram.trie import ROOT, Trie

Arrays = Sequence[NDArray[Any]]

BLOCK_NODES = 1 << 16
MOST_NODES_IN_MEMORY = 2_500_000
_PASSING_BYTES = 64 << 20
"""The system maps pages in large pieces, so each array on disk holds a few megabytes."""


class Block(NamedTuple):
    """Neighbouring nodes of one order, as contexts, and all the n-grams that extend them."""

    first_context: int
    end_context: int
    first_child: int
    end_child: int

    @property
    def contexts(self) -> slice:
        """The contexts, as a slice of a model's arrays."""
        return slice(self.first_context, self.end_context)

    @property
    def children(self) -> slice:
        """The n-grams that extend them."""
        return slice(self.first_child, self.end_child)


def belongs_on_disk(nodes: int) -> bool:
    """Whether the arrays that are made for a model of this size go to temporary files."""
    return nodes > MOST_NODES_IN_MEMORY


def sweep_bytes(sizes: Sequence[int], in_memory: int, on_disk: int) -> int:
    """The memory for a model with so many n-grams of each order.

    The work takes `in_memory` bytes for each n-gram, or else `on_disk` for each of one order.
    """
    if not belongs_on_disk(sum(sizes)):
        return in_memory * sum(sizes)
    return _PASSING_BYTES + on_disk * max(sizes[:-1], default=0)


def whole_levels(level_starts: Offsets) -> list[Block]:
    """The root and then each order, as one block each."""
    starts = [ROOT, *level_starts.tolist(), int(level_starts[-1])]
    return list(map(Block, starts, starts[1:], starts[1:], starts[2:]))


def sweep(
    levels: Sequence[Block],
    cut: Callable[[Block], Iterator[Block]],
    arrays: Arrays,
    by_suffix: Arrays,
) -> Iterator[Block]:
    """The blocks of some levels. What lies on disk of `arrays` is released behind each.

    Those in `by_suffix` are read out of sequence, so their lower orders stay until a level is done.
    """
    staying = list(filter(is_mapped, by_suffix))
    passing = [one for one in filter(is_mapped, arrays) if all(one is not it for it in staying)]
    for level in levels:
        for block in cut(level):
            yield block
            release(*passing)
            for array in staying:
                release_part(array[level.first_child :])
        release(*staying)


def trie_blocks(
    trie: Trie, *arrays: NDArray[Any], by_suffix: Arrays = (), orders: slice = slice(-1)
) -> Iterator[Block]:
    """A `sweep` through the contexts of a sound trie, or only those of the lengths `orders`."""
    levels = whole_levels(trie.level_starts)[orders]
    return sweep(levels, partial(_cut, trie), [*trie, *arrays], by_suffix)


def _cut(trie: Trie, level: Block) -> Iterator[Block]:
    context = level.first_context
    while context < level.end_context:
        starts = trie.first_child[context : min(context + BLOCK_NODES, level.end_context) + 1]
        limit = np.int32(min(int(starts[0]) + BLOCK_NODES, starts[-1]))
        count = max(int(starts.searchsorted(limit, "right")) - 1, 1)
        yield Block(context, context + count, int(starts[0]), int(starts[count]))
        context += count


def parents_in(trie: Trie, block: Block) -> NDArray[np.int32]:
    """The context of each of a block's children."""
    sizes = np.diff(trie.first_child[block.first_context : block.end_context + 1])
    return np.repeat(np.arange(block.first_context, block.end_context, dtype=np.int32), sizes)
