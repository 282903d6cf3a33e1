"""A stable sort by one unit, for more rows than memory holds.

Blocks of rows are first dealt into buckets of neighbouring units; each bucket is then sorted
on its own. Both steps are counting sorts.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.compiled import kernel
from corpora.tokens import Ids, Offsets, offsets_of
from lm_builder.ngram.counting.storage import Workspace

Rows = NDArray[np.uint32]
_USUAL_WIDTH = 6


class Field(NamedTuple):
    """Where in a row a unit is: `row[word] >> shift & mask`."""

    word: int
    shift: int
    mask: int


class Dealt(NamedTuple):
    """A block of rows grouped by bucket, and where each bucket starts."""

    rows: Rows
    offsets: Offsets


class Piece(NamedTuple):
    """A bucket, or part of a bucket that one frequent unit fills, as ranges of stored rows."""

    units: range
    ranges: list[tuple[int, int]]


class Buckets:
    """Ranges of units that together occur at most a block's worth of times, or single units."""

    def __init__(self, unit_counts: Offsets, workspace: Workspace):
        self.workspace = workspace
        before = offsets_of(unit_counts)
        # <s> has a bucket of its own, since its n-grams have no left extensions.
        self.starts = [0, SENTENCE_START_ID, SENTENCE_START_ID + 1]
        while (start := self.starts[-1]) < len(unit_counts):
            end = before.searchsorted(before[start] + workspace.block_rows, "right") - 1
            self.starts.append(max(int(end), start + 1))
        sizes = np.diff(self.starts)
        self.bucket_of = np.repeat(np.arange(len(sizes)), sizes).astype(np.int32)
        self.place_of = (np.arange(len(unit_counts)) - np.repeat(self.starts[:-1], sizes)).astype(
            np.int32
        )


class Sorter:
    """Call `add(deal(rows))` for each block in order, then `read` each of `pieces()`.

    `deal` and `read` do the work, and may run in any thread.
    """

    def __init__(self, buckets: Buckets, width: int, key: Field):
        self._buckets, self._width, self._key = buckets, width, key
        self._stored = buckets.workspace.column(np.uint32)
        self._offsets: list[Offsets] = []

    def deal(self, rows: Rows) -> Dealt:
        """Group a block by bucket."""
        return self._sort(rows, self._buckets.bucket_of, len(self._buckets.starts) - 1)

    def add(self, dealt: Dealt) -> None:
        """Store the next block."""
        self._offsets.append(dealt.offsets + len(self._stored) // self._width)
        self._stored.append(dealt.rows)

    def pieces(self) -> Iterator[Piece]:
        """The parts of the sorted whole, in order."""
        starts = self._buckets.starts
        table = np.reshape(self._offsets, (-1, len(starts)))
        for bucket in range(len(starts) - 1):
            units = range(starts[bucket], starts[bucket + 1])
            piece, size = Piece(units, []), 0
            for start, end in table[:, bucket : bucket + 2].tolist():
                if size and size + end - start > self._buckets.workspace.block_rows:
                    yield piece
                    piece, size = Piece(units, []), 0
                if end > start:
                    piece.ranges.append((start, end))
                    size += end - start
            if size:
                yield piece

    def read(self, piece: Piece) -> Rows:
        """The sorted rows of one part."""
        rows = np.empty((sum(end - start for start, end in piece.ranges), self._width), np.uint32)
        filled = 0
        for start, end in piece.ranges:
            self._stored.read_into(rows[filled : filled + end - start], start * self._width)
            filled += end - start
        if len(piece.units) == 1:
            return rows
        return self._sort(rows, self._buckets.place_of, len(piece.units)).rows

    def _sort(self, rows: Rows, class_of: Ids, classes: int) -> Dealt:
        dealt = Dealt(np.empty_like(rows), np.zeros(classes + 2, np.int64))
        _counting_sort(rows, *self._key, class_of, *dealt)
        return Dealt(dealt.rows, dealt.offsets[:-1])


@kernel
def _counting_sort(
    rows: Rows, word: int, shift: int, mask: int, class_of: Ids, result: Rows, offsets: Offsets
) -> None:
    """Sort by the class of a unit. `offsets` comes as zeros, two more than there are classes."""
    word, width = np.uint64(word), rows.shape[1]  # type: ignore[assignment]
    for row in range(len(rows)):
        offsets[np.uint64(class_of[np.uint64(rows[row, word] >> shift & mask)] + 2)] += 1
    for index in range(1, len(offsets)):
        offsets[index] += offsets[index - 1]
    for row in range(len(rows)):
        cursor = np.uint64(class_of[np.uint64(rows[row, word] >> shift & mask)] + 1)
        target = np.uint64(offsets[cursor])
        offsets[cursor] += 1
        # Rows are short, and a constant bound unrolls where a general loop would be vectorised.
        for part in range(_USUAL_WIDTH):
            if part < width:
                result[target, part] = rows[row, part]
        for part in range(_USUAL_WIDTH, width):
            result[target, part] = rows[row, part]
