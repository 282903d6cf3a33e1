"""How much of its data an estimation holds at once. The pipeline asks too, so it loads no Numba."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from corpora.support.cores.parallel import worker_count
from corpora.support.memory.disk_arrays import Column
from corpora.support.memory.limit import RUNTIME_BYTES, memory_limit

_LARGEST_BLOCK_ROWS, _SMALLEST_BLOCK_ROWS = 1 << 18, 1 << 14
_WORKING_BYTES = 200 << 20
_COLUMNS = 8
_SPILL_BYTES = 4 << 20
_BYTES_PER_VOCABULARY_UNIT = 100
_MOST_TABLE_BYTES = 512 << 20
"""The tables that say where the fragments of each shelf lie grow with the text."""


def estimation_bytes(tokens: int, vocabulary_size: int, order: int) -> int:
    """The most memory that the data of an estimation takes, for a text of so many units."""
    row_bytes = _bytes_per_row(vocabulary_size, order)
    whole = tokens * (row_bytes + 32 * order)
    blocks = (worker_count() + 3) * row_bytes * _LARGEST_BLOCK_ROWS + _COLUMNS * _SPILL_BYTES
    tables = min(tokens // 8, _MOST_TABLE_BYTES)
    return min(whole, blocks, _WORKING_BYTES) + tables + vocabulary_bytes(vocabulary_size, order)


def vocabulary_bytes(vocabulary_size: int, order: int) -> int:
    """The part of that memory which cannot go to disk."""
    return vocabulary_size * (_BYTES_PER_VOCABULARY_UNIT + order)


def _bytes_per_row(vocabulary_size: int, order: int) -> int:
    """A packed window is held twice while it is sorted, beside its key and its counts."""
    return (order + 1) * vocabulary_size.bit_length() // 4 + 5 * order + 40


@dataclass(frozen=True)
class Workspace:
    """How much of its data an estimation holds at once. It never changes the result."""

    spill_bytes: int = _SPILL_BYTES
    """A column larger than this moves to a file."""
    block_rows: int = _LARGEST_BLOCK_ROWS

    @classmethod
    def within_limit(cls, vocabulary_size: int, order: int) -> "Workspace":
        """Blocks that fit a processor's cache, or smaller ones if the memory limit is low."""
        free = memory_limit() - RUNTIME_BYTES - vocabulary_bytes(vocabulary_size, order)
        room = min(max(free, 0), _WORKING_BYTES)
        spill_bytes = min(room // (4 * _COLUMNS), _SPILL_BYTES)
        row_bytes = (worker_count() + 3) * _bytes_per_row(vocabulary_size, order)
        rows = min((room - _COLUMNS * spill_bytes) // row_bytes, _LARGEST_BLOCK_ROWS)
        return cls(max(spill_bytes, 1), max(rows, _SMALLEST_BLOCK_ROWS))

    def column(self, dtype: DTypeLike = np.int32) -> Column:
        """A new, empty column."""
        return Column(dtype, self.spill_bytes)

    def blocks(self, end: int, first: int = 0) -> Iterator[slice]:
        """Consecutive slices of an array."""
        for start in range(first, end, self.block_rows):
            yield slice(start, min(start + self.block_rows, end))
