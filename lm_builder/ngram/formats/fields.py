"""Cutting UTF-8 text into fields, and turning fields into unit ids, without Python objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.support.memory.limit import check_memory
from corpora.tokens import Ids, Offsets, offsets_of
from corpora.word_list import WordList
from lm_builder.ngram.trie import ABSENT

Bytes = NDArray[np.uint8]
_TAB, _LINE_FEED, _CARRIAGE_RETURN, _SPACE = b"\t\n\r "
_MANY_UNITS = 1 << 18
_GROWING_BYTES_PER_UNIT = 100
"""The table doubles, and holds its old and new arrays while it does."""


def as_bytes(data: bytes) -> Bytes:
    """A writable copy: read-only arrays would compile each kernel a second time."""
    return np.frombuffer(data, np.uint8).copy()


class Fields(NamedTuple):
    """The parts of some lines between ASCII white space."""

    data: Bytes
    spans: Ids
    """The start and the end in `data` of each field."""
    first_field: Ids
    """Line `i` has the fields `first_field[i]:first_field[i + 1]`."""

    @classmethod
    def of(cls, lines: bytes) -> "Fields":
        """Cut whole lines, each ending in LF."""
        data = as_bytes(lines)
        edges = np.empty(len(data) + 1, np.int32)
        first_field = np.zeros(np.count_nonzero(data == _LINE_FEED) + 1, np.int32)
        fields = _find_edges(data, edges, first_field[1:])
        return cls(data, edges[: 2 * fields].reshape(-1, 2), first_field)

    def line_of(self, field: int) -> int:
        """The index of the line that holds a field."""
        return int(self.first_field.searchsorted(field, "right")) - 1

    def text(self, field: int) -> str:
        """A field, shortened for a message."""
        start, end = self.spans[field]
        return self.data[start:end][:60].tobytes().decode(errors="replace")


@kernel
def _find_edges(data: Bytes, edges: Ids, fields_by_line_end: Ids) -> int:
    """Note each place where white space starts or ends. Returns the number of fields."""
    found = np.uint64(0)
    line = 0
    was_space = True
    for position in range(len(data)):
        byte = data[position]
        is_space = (byte == _SPACE) | ((byte >= _TAB) & (byte <= _CARRIAGE_RETURN))
        edges[found] = position
        found += np.uint64(is_space != was_space)
        was_space = is_space
        if byte == _LINE_FEED:
            fields_by_line_end[line] = found >> np.uint64(1)
            line += 1
    return np.int64(found) // 2  # type: ignore[return-value]


class UnitTable:
    """A hash table from the spelling of a unit to its id."""

    def __init__(self, units: Sequence[str]):
        encoded = [unit.encode() for unit in units]
        self._letters = as_bytes(b"".join(encoded))
        self._offsets = offsets_of(list(map(len, encoded)))
        self._size = len(units)
        self._rehash(len(units))

    def find(self, data: Bytes, spans: Ids) -> Ids:
        """The id of each field, or `ABSENT`. Threads may call this at once."""
        ids = np.empty(len(spans), np.int32)
        _look_up(self._slots, self._letters, self._offsets, self._size, data, spans, False, ids)
        return ids

    def intern(self, data: Bytes, spans: Ids) -> Ids:
        """The id of each field. New units get the next ids."""
        ids = self.find(data, spans)
        missing = np.flatnonzero(ids == ABSENT)
        new_spans, new_ids = spans[missing], ids[missing]
        letters = int(self._offsets[self._size]) + int(np.diff(new_spans).sum())
        if letters > len(self._letters):
            self._letters = np.pad(self._letters, (0, letters))
        if (units := self._size + len(missing)) >= len(self._offsets):
            if units > _MANY_UNITS:
                work = f"a vocabulary of over {self._size:,} units"
                check_memory(_GROWING_BYTES_PER_UNIT * units + 2 * letters, work, "use subwords")
            self._offsets = np.pad(self._offsets, (0, units))
            self._rehash(len(self._offsets))
        self._size = _look_up(
            self._slots, self._letters, self._offsets, self._size, data, new_spans, True, new_ids
        )
        ids[missing] = new_ids
        return ids

    def units(self) -> Sequence[str]:
        """All units in id order: a list, unless they are very many."""

        def lines(first: int) -> bytes:
            offsets = self._offsets[first : min(first + _MANY_UNITS, self._size) + 1]
            letters = self._letters[offsets[0] : offsets[-1]]
            return np.insert(letters, offsets[1:] - offsets[0], _LINE_FEED).tobytes()

        units = WordList.of_lines(map(lines, range(0, self._size, _MANY_UNITS)))
        return units if len(units) > _MANY_UNITS else list(units)

    def _rehash(self, capacity: int) -> None:
        self._slots = np.full(2 << capacity.bit_length(), ABSENT, np.int32)
        offsets = self._offsets[: self._size + 1].astype(np.int32)
        spans, ids = np.column_stack([offsets[:-1], offsets[1:]]), np.empty(self._size, np.int32)
        _look_up(self._slots, self._letters, self._offsets, 0, self._letters, spans, True, ids)


@kernel
def _look_up(
    slots: Ids,
    letters: Bytes,
    offsets: Offsets,
    size: int,
    data: Bytes,
    spans: Ids,
    add: bool,
    ids: Ids,
) -> int:
    """Fill `ids` by linear probing. Returns the size of the table, which `add` lets grow."""
    for field in range(len(spans)):
        start, length = spans[field, 0], spans[field, 1] - spans[field, 0]
        slot = _hash(data, start, length) & (len(slots) - 1)
        while True:
            unit = slots[slot]
            if unit == ABSENT or (
                offsets[unit + 1] - offsets[unit] == length
                and _equal(letters, offsets[unit], data, start, length)
            ):
                break
            slot = (slot + 1) & (len(slots) - 1)
        if unit == ABSENT and add:
            unit = slots[slot] = size
            for index in range(length):
                letters[offsets[size] + index] = data[start + index]
            offsets[size + 1] = offsets[size] + length
            size += 1
        ids[field] = unit
    return size


@inline_kernel
def _hash(data: Bytes, start: int, length: int) -> int:
    mixed = np.uint64(0)
    for position in range(start, start + length):
        mixed = (mixed + data[np.uint64(position)]) * np.uint64(0x1F3D5B79A3C6E4D5)
    return int(np.int64(mixed >> np.uint64(32)))


@inline_kernel
def _equal(one: Bytes, one_start: int, other: Bytes, other_start: int, length: int) -> bool:
    for index in range(length):
        if one[np.uint64(one_start + index)] != other[np.uint64(other_start + index)]:
            return False
    return True
