"""Arrays that lie on disk and are mapped, so that only the part at work takes memory."""

import mmap
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpora.support.errors import InputError

SPILL_BYTES = 32 << 20
_BLOCK_BYTES = 8 << 20
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000)
"""Without it, Linux refuses a writable map of a file that is larger than its memory."""


class TemporaryFilesError(InputError):
    """The disk is at fault and not the input, so what was done until then is still good."""


class _Pages(mmap.mmap):
    """A map whose file holds all that it does, so its pages can be dropped at any time."""


def map_file(path: Path) -> mmap.mmap:
    """A file that is only read. The map is writable, or Numba would compile each kernel twice."""
    with path.open("rb") as stream:
        if sys.platform == "linux":
            return _Pages(stream.fileno(), 0, flags=mmap.MAP_PRIVATE | _NO_RESERVE)
        return _Pages(stream.fileno(), 0, access=mmap.ACCESS_COPY)


def release(*arrays: NDArray[Any]) -> None:
    """Drop from memory all pages of the files behind these arrays. They come back when read."""
    for array in arrays:
        if pages := _pages_of(array):
            _drop(pages, 0, len(pages))


def release_part(part: NDArray[Any]) -> None:
    """Drop only the pages of this slice of a mapped array."""
    if part.size and (pages := _pages_of(part)):
        start = part.ctypes.data - np.frombuffer(pages, np.uint8).ctypes.data
        _drop(pages, start - start % mmap.PAGESIZE, part.nbytes)


def is_mapped(array: NDArray[Any]) -> bool:
    """Whether an array lies on disk."""
    return _pages_of(array) is not None


def _pages_of(array: NDArray[Any]) -> _Pages | None:
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return owner if isinstance(owner, _Pages) else None


def _drop(pages: _Pages, start: int, length: int) -> None:
    if hasattr(mmap, "MADV_DONTNEED"):
        pages.madvise(mmap.MADV_DONTNEED, start, length)


def new_array(length: int, dtype: DTypeLike, on_disk: bool) -> NDArray[Any]:
    """Zeros. On disk they are written out first, so a full disk is an error and not a crash."""
    if not on_disk:
        return np.zeros(length, dtype)
    column = Column(dtype, spill_bytes=1)
    zeros = np.zeros(min(length, _BLOCK_BYTES // np.dtype(dtype).itemsize) or 1, dtype)
    for start in range(0, length, len(zeros)):
        column.append(zeros[: length - start])
    return column.mapped()


def array_blocks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Consecutive parts of an array. A mapped one is released behind them."""
    rows = max(_BLOCK_BYTES // max(array[:1].nbytes, 1), 1)
    for start in range(0, len(array), rows):
        yield array[start : start + rows]
        release(array)


def save_array(path: Path, array: NDArray[Any]) -> None:
    """Write a `.npy` file, a block at a time."""
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for block in array_blocks(array):
            stream.write(np.ascontiguousarray(block).data)


def map_array(path: Path) -> NDArray[Any]:
    """Open what `save_array` wrote. The array must not be changed."""
    with path.open("rb") as stream:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        start = stream.tell()
    return np.frombuffer(map_file(path), dtype, offset=start).reshape(shape)


def set_aside(array: NDArray[Any]) -> NDArray[Any]:
    """A copy of a flat array in a temporary file."""
    column = Column(array.dtype, spill_bytes=1)
    for block in array_blocks(array):
        column.append(block)
    return column.mapped()


def copy_array(source: NDArray[Any], target: NDArray[Any], shift: int = 0) -> None:
    """Fill `target` with `source` plus `shift`, a block at a time."""
    for block, place in zip(array_blocks(source), array_blocks(target), strict=True):
        place[:] = block + shift if shift else block


class Column:
    """An array that is appended to and read by slices. Its file has no name, so none is left."""

    def __init__(self, dtype: DTypeLike, spill_bytes: int = SPILL_BYTES):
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
            raise TemporaryFilesError(
                f"cannot write temporary files ({error.strerror}); make room there, "
                "or set TMPDIR to a folder on a larger disk",
                tempfile.gettempdir(),
            ) from error

    def __getitem__(self, span: slice) -> NDArray[Any]:
        start, stop, _ = span.indices(self._length)
        values = np.empty(stop - start, self._dtype)
        self.read_into(values, start)
        return values

    def read_into(self, values: NDArray[Any], start: int) -> None:
        """Fill an array with the values from `start` on."""
        # A file can be read by several threads at once, up to what one system call gives.
        if self._is_spilled and hasattr(os, "preadv") and 0 < values.nbytes <= 1 << 30:
            os.preadv(self._file.fileno(), [values.data], start * self._dtype.itemsize)
            return
        with self._lock:
            self._file.seek(start * self._dtype.itemsize)
            self._file.readinto(values.data)

    def mapped(self) -> NDArray[Any]:
        """All values. Those in a file stay there until they are touched."""
        if self._is_spilled:
            return np.frombuffer(_Pages(self._file.fileno(), 0), self._dtype)
        return self[:]

    @property
    def _is_spilled(self) -> bool:
        return 0 < self._spill_bytes < self._length * self._dtype.itemsize


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing retries a write that a full disk refused.
        file.close()
