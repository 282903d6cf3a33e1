"""Many arrays that grow side by side in one file, and are each read as if they were whole."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.support.errors import InputError
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.memory.disk_arrays import Column
from corpora.tokens import Ids, Offsets, lengths_of, offsets_of
from lm_builder.ngram.counting.windows import Rows

_CONTENT_FILE, _SIZES_FILE = "shelves.bin", "sizes.npy"


@dataclass(frozen=True)
class _NamedFile:
    """It is open only while it is used, since a cluster's shards leave hundreds."""

    path: Path

    def append(self, values: NDArray[np.uint8]) -> None:
        with self.path.open("ab") as stream:
            stream.write(values.data)

    def read_into(self, values: NDArray[Any], start: int) -> None:
        with self.path.open("rb") as stream:
            stream.seek(start)
            if stream.readinto(values.data) < values.nbytes:
                remedy = f"delete {self.path.parent.parent} and run again"
                raise InputError(f"is cut short; {remedy}", self.path)


class Shelf:
    """An array that lies in fragments, and is read by slices."""

    def __init__(
        self,
        dtype: np.dtype[Any],
        files: list[Column | _NamedFile],
        starts: Offsets,
        sizes: Offsets,
    ):
        self._dtype, self._files, self._starts = dtype, files, starts
        self._offsets = offsets_of(sizes)

    @classmethod
    def joined(cls, shelves: Iterable["Shelf"]) -> "Shelf":
        """One or more shelves, end to end."""
        parts = list(shelves)
        return cls(
            parts[0]._dtype,
            [file for part in parts for file in part._files],
            np.concatenate([part._starts for part in parts]),
            np.concatenate([np.diff(part._offsets) for part in parts]),
        )

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def __getitem__(self, span: slice) -> NDArray[Any]:
        start, stop, _ = span.indices(len(self))
        values = np.empty(stop - start, self._dtype)
        first, end = self._offsets.searchsorted([start + 1, stop]).tolist()
        offsets = self._offsets[first - 1 : end + 1].tolist()
        for fragment, low, high in zip(range(first - 1, end), offsets, offsets[1:], strict=False):
            skipped = max(start - low, 0)
            self._files[fragment].read_into(
                values[low + skipped - start : high - start],
                int(self._starts[fragment]) + skipped * self._dtype.itemsize,
            )
        return values


class Shelves:
    """Add to all shelves at once, any number of times, and then take each by its number."""

    def __init__(self, dtypes: Sequence[np.dtype[Any]], place: Column | Path):
        """`place` is an empty column of bytes, or a folder."""
        self._dtypes = dtypes
        self._file = _NamedFile(place / _CONTENT_FILE) if isinstance(place, Path) else place
        self._sizes: list[Offsets] = []

    @classmethod
    def load(cls, dtypes: Sequence[np.dtype[Any]], folder: Path) -> "Shelves":
        """Open what `save` completed."""
        shelves = cls(dtypes, folder)
        shelves._sizes = list(np.load(folder / _SIZES_FILE))
        return shelves

    def save(self, folder: Path) -> None:
        """Complete shelves that were made in this folder."""
        np.save(folder / _SIZES_FILE, self._table)

    def add(self, arrays: Sequence[NDArray[Any]]) -> None:
        """Put one array on each shelf."""
        for values in filter(len, arrays):
            self._file.append(values.reshape(-1).view(np.uint8))
        self._sizes.append(lengths_of(arrays))

    def add_grouped(self, values: NDArray[Any], sizes: Offsets) -> None:
        """Share out an array: so many values to the first shelf, so many to the next."""
        self._file.append(values.reshape(-1).view(np.uint8))
        self._sizes.append(sizes)

    def __getitem__(self, shelf: int) -> Shelf:
        filled = np.flatnonzero(self._table[:, shelf])
        starts, sizes = self._starts[filled, shelf], self._table[filled, shelf]
        return Shelf(self._dtypes[shelf], [self._file] * len(filled), starts, sizes)

    @cached_property
    def _table(self) -> Offsets:
        return np.array(self._sizes, np.int64).reshape(-1, len(self._dtypes))

    @cached_property
    def _starts(self) -> Offsets:
        byte_sizes = self._table * np.array([dtype.itemsize for dtype in self._dtypes], np.int64)
        return offsets_of(byte_sizes.reshape(-1))[:-1].reshape(byte_sizes.shape)


def clear_shelves(folder: Path) -> None:
    """Free the disk that shelves take."""
    (folder / _CONTENT_FILE).unlink(missing_ok=True)


def grouped(rows: NDArray[Any], groups: Ids, group_count: int) -> tuple[NDArray[Any], Offsets]:
    """The rows in a stable order by group, and the size of each group."""
    result, ends = np.empty_like(rows), np.zeros(group_count + 1, np.int64)
    _counting_sort(rows, groups, ends, result)
    return result, np.diff(ends[:-1], prepend=0)


@lean_kernel
def _counting_sort(rows: Rows, groups: Ids, cursors: Offsets, result: Rows) -> None:
    for row in range(len(rows)):
        cursors[np.uint64(groups[row] + 1)] += 1
    for group in range(1, len(cursors)):
        cursors[group] += cursors[group - 1]
    width = rows.shape[1]
    for row in range(len(rows)):
        cursor = np.uint64(groups[row])
        target = np.uint64(cursors[cursor])
        cursors[cursor] += 1
        # Most rows have one word or two, and a loop over so few is slow to start.
        result[target, 0] = rows[row, 0]
        if width > 1:
            result[target, 1] = rows[row, 1]
            for word in range(2, width):
                result[target, word] = rows[row, word]
