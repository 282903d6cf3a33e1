"""Handing the probability of each n-gram to the n-grams of the next order that end in it.

Each n-gram, in trie order, lists the units to its left. A stable sort of these lists by unit gives
the next order in trie order, so nothing is looked up, and no order need be in memory.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corpora.support.cores.parallel import ordered_map
from corpora.support.memory.disk_arrays import Column
from corpora.tokens import Offsets, offsets_of
from lm_builder.ngram.counting.shelves import Shelf, Shelves, grouped
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.counting.windows import Rows
from lm_builder.ngram.trie import Weights

Dealt = tuple[Rows, Offsets]
_PAIR = np.dtype((np.uint64, (1,)))
"""A left unit and the bits of a probability, as 32-bit halves."""
_MOST_SHELVES = 512


class SuffixSorter:
    """Call `add(deal(...))` for each block of an order in turn, and then `probabilities`."""

    def __init__(self, lefts: Shelf, vocabulary_size: int, workspace: Workspace):
        self._lefts, self._workspace = lefts, workspace
        counts = np.zeros(vocabulary_size, np.int64)
        for block in workspace.blocks(len(lefts)):
            np.add.at(counts, lefts[block], 1)
        self._rows = max(workspace.block_rows, len(lefts) // _MOST_SHELVES)
        self._starts = list(cuts(offsets_of(counts), self._rows))
        shelves = np.arange(len(self._starts) - 1, dtype=np.int32)
        self._shelf_of = np.repeat(shelves, np.diff(self._starts))
        self._shelves = Shelves([_PAIR] * len(shelves), workspace.column(np.uint8))

    def deal(self, probabilities: Weights, left_sizes: NDArray[np.integer], lefts: slice) -> Dealt:
        """Group a block's probabilities by ranges of left units. This may run in any thread."""
        units = self._lefts[lefts]
        pairs = np.empty((len(units), 1), np.uint64)
        pairs.view(np.int32)[:, 0] = units
        pairs.view(np.float32)[:, 1] = np.repeat(probabilities, left_sizes)
        return grouped(pairs, self._shelf_of.take(units, mode="clip"), len(self._starts) - 1)

    def add(self, dealt: Dealt) -> None:
        """Store the next block."""
        self._shelves.add_grouped(*dealt)

    def probabilities(self) -> Column:
        """For each n-gram of the next order, the probability of its suffix."""
        column = self._workspace.column(np.float32)
        for values in ordered_map(lambda job: job(), self._jobs()):
            column.append(values)
        return column

    def _jobs(self) -> Iterator[partial[Weights]]:
        for number, units in enumerate(pairwise(self._starts)):
            shelf = self._shelves[number]
            # Only a shelf of one unit can be longer, and that is in order already.
            for start in range(0, len(shelf), self._rows):
                yield partial(_sorted, shelf, slice(start, start + self._rows), *units)


def _sorted(shelf: Shelf, block: slice, first_unit: int, end_unit: int) -> Weights:
    pairs = shelf[block]
    if end_unit - first_unit > 1:
        groups = pairs.view(np.int32)[:, 0] - np.int32(first_unit)
        pairs = grouped(pairs, groups, end_unit - first_unit)[0]
    return np.ascontiguousarray(pairs.view(np.float32)[:, 1])


def cuts(offsets: Offsets, most: int) -> Iterator[int]:
    """Borders, from 0 to the end, of runs that hold one item or whose sizes add up to `most`."""
    yield (start := 0)
    while start < len(offsets) - 1:
        start = max(int(offsets.searchsorted(offsets[start] + most, "right")) - 1, start + 1)
        yield start
