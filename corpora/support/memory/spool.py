"""A long list of Python objects that waits on disk."""

import pickle
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar, overload

import numpy as np

from corpora.support.memory.disk_arrays import Column

Item = TypeVar("Item")

_BATCH_BYTES = 1 << 20
_WORTH_ONE_READ = 4096
"""Items are read in one piece, with what lies between them, if that costs so few bytes each."""


class Spool(Sequence[Item]):
    """Takes eight bytes of memory an item. Going through it in order is much the quickest.

    Its file has no name, so nothing is ever decoded but the records that it was given.
    """

    def __init__(self, records: Iterable[bytes], decode: Callable[[bytes], Item] = pickle.loads):
        self._decode, self._bytes = decode, Column(np.uint8, 4 * _BATCH_BYTES)
        self._offsets, pending, written = array("q", [0]), bytearray(), 0
        for record in records:
            pending += record
            self._offsets.append(written + len(pending))
            if len(pending) >= _BATCH_BYTES:
                self._bytes.append(np.frombuffer(pending, np.uint8))
                pending, written = bytearray(), written + len(pending)
        self._bytes.append(np.frombuffer(pending, np.uint8))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, place: int) -> Item: ...
    @overload
    def __getitem__(self, place: slice) -> list[Item]: ...
    def __getitem__(self, place: Any) -> Any:
        chosen = range(len(self))[place]
        return self.take([chosen])[0] if isinstance(chosen, int) else self.take(chosen)

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Item]]:
        """All items in order, about a megabyte at a time."""
        offsets, first = np.frombuffer(self._offsets, np.int64), 0
        while first < len(self):
            end = int(offsets.searchsorted(offsets[first] + _BATCH_BYTES))
            yield self[first:end]
            first = end

    def take(self, places: Sequence[int]) -> list[Item]:
        """The items at these places, none of them negative."""
        if not places:
            return []
        offsets, decode = self._offsets, self._decode
        start, end = offsets[min(places)], offsets[max(places) + 1]
        if end - start > _WORTH_ONE_READ * len(places):
            return [decode(self._bytes[offsets[at] : offsets[at + 1]].tobytes()) for at in places]
        piece = self._bytes[start:end].tobytes()
        return [decode(piece[offsets[at] - start : offsets[at + 1] - start]) for at in places]
