"""Arrays that move to temporary files when they outgrow their share of memory."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpora.support.errors import InputError
from corpora.support.parallel import worker_count

RUNTIME_BYTES = 250 << 20
"""What Python, NumPy, Numba and the vocabulary take of a memory limit."""
_CACHED_BLOCK_ROWS = 1 << 18
_SMALLEST_BLOCK_ROWS = 1 << 16


class Column:
    """An array that is appended to and read by slices. Its file has no name, so none is left."""

    def __init__(self, dtype: DTypeLike, spill_bytes: int):
        self._dtype = np.dtype(dtype)
        self._spill_bytes = spill_bytes
        self._length = 0
        self._lock = threading.Lock()
        self._file = tempfile.SpooledTemporaryFile(spill_bytes)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def __len__(self) -> int:
        return self._length

    def append(self, values: NDArray[Any] | list[int]) -> None:
        """Add values at the end."""
        flat = np.ascontiguousarray(values, self._dtype).reshape(-1)
        try:
            with self._lock:
                self._file.seek(self._length * self._dtype.itemsize)
                self._file.write(flat.data)
                self._file.flush()
                self._length += len(flat)
        except OSError as error:
            raise InputError(
                f"cannot write temporary files ({error.strerror}); make room there, "
                "set TMPDIR to a folder on a larger disk, or allow more memory",
                tempfile.gettempdir(),
            ) from error

    def __getitem__(self, span: slice) -> NDArray[Any]:
        start, stop, _ = span.indices(self._length)
        values = np.empty(stop - start, self._dtype)
        self.read_into(values, start)
        return values

    def read_into(self, values: NDArray[Any], start: int) -> None:
        """Fill an array with the values from `start` on."""
        with self._lock:
            self._file.seek(start * self._dtype.itemsize)
            self._file.readinto(values.data)

    def mapped(self) -> NDArray[Any]:
        """All values. Those in a file stay there until they are touched."""
        if 0 < self._spill_bytes < self._length * self._dtype.itemsize:
            return np.memmap(self._file, self._dtype, "r+", shape=self._length)
        return self[:]


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing retries a write that a full disk refused.
        file.close()


@dataclass(frozen=True)
class Workspace:
    """How much of its data an estimation holds at once. It never changes the result."""

    spill_bytes: int = 0
    """A column larger than this moves to a file; with 0, none does."""
    block_rows: int = _CACHED_BLOCK_ROWS

    @classmethod
    def within(cls, memory: int | None, order: int, tokens: int = 0) -> "Workspace":
        """Give half of `memory` to blocks at work and half to small columns."""
        # Each sorted block is gathered from all others, so long texts want few, large blocks.
        block_rows = max(_CACHED_BLOCK_ROWS, tokens // 64)
        if memory is None:
            return cls(0, block_rows)
        half = (memory - RUNTIME_BYTES) // 2
        bytes_per_row = (worker_count() + 3) * (12 * order + 32)
        block_rows = min(block_rows, half // bytes_per_row)
        columns = 4 * order + 16
        return cls(max(half // columns, 1), max(block_rows, _SMALLEST_BLOCK_ROWS, tokens // 2000))

    def column(self, dtype: DTypeLike = np.int32) -> Column:
        """A new, empty column."""
        return Column(dtype, self.spill_bytes)

    def blocks(self, length: int) -> Iterator[slice]:
        """Consecutive slices of a column."""
        for start in range(0, length, self.block_rows):
            yield slice(start, min(start + self.block_rows, length))

    def families(self, offsets: Column) -> Iterator[tuple[slice, NDArray[np.int32]]]:
        """Blocks of parents with their `offsets`, cut so that their children fit a block too."""
        start = 0
        while start < len(offsets) - 1:
            window = offsets[start : start + self.block_rows + 1]
            limit = np.int32(min(int(window[0]) + self.block_rows, window[-1]))
            parents = max(int(window.searchsorted(limit, "right")) - 1, 1)
            yield slice(start, start + parents), window[: parents + 1]
            start += parents
