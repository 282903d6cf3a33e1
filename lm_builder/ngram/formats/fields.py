"""Cutting UTF-8 text into fields, and turning fields into unit ids, without Python objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from corpora.interning import LOW_BYTES
from corpora.support.kernels.intrinsics import SCANNED_BYTES, bytes_between, count_ones, eight_bytes
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.memory.limit import check_memory
from corpora.tokens import Ids, Offsets, lengths_of, offsets_of
from corpora.word_list import WordList
from lm_builder.ngram.trie import ABSENT

Bytes = NDArray[np.uint8]
_TAB, _LINE_FEED, _CARRIAGE_RETURN, _SPACE = b"\t\n\r "
_MANY_UNITS = 1 << 18
_FEWEST_SLOTS = 1 << 17
"""So that the usual few thousand units hardly ever collide."""
_GROWING_BYTES_PER_UNIT = 100
"""The table doubles, and holds its old and new arrays while it does."""


def padded(data: bytes) -> Bytes:
    """A copy with spaces after it, so that a kernel may read many bytes at once from any place."""
    copy = np.empty(len(data) + SCANNED_BYTES, np.uint8)
    copy[: len(data)], copy[len(data) :] = np.frombuffer(data, np.uint8), _SPACE
    return copy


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
        data = padded(lines)
        edges = np.empty(len(data), np.int32)
        first_field = np.zeros(_count_lines(data) + 1, np.int32)
        fields = _find_edges(data, edges, first_field[1:])
        return cls(data, edges[: 2 * fields].reshape(-1, 2), first_field)

    def line_of(self, field: int) -> int:
        """The index of the line that holds a field."""
        return int(self.first_field.searchsorted(field, "right")) - 1

    def text(self, field: int) -> str:
        """A field, shortened for a message."""
        start, end = self.spans[field]
        return self.data[start:end][:60].tobytes().decode(errors="replace")


@lean_kernel
def _count_lines(data: Bytes) -> int:
    """The number of line feeds in padded text."""
    lines = 0
    for start in range(0, len(data) - SCANNED_BYTES, SCANNED_BYTES):
        lines += count_ones(bytes_between(data, start, _LINE_FEED, _LINE_FEED))
    return lines


@lean_kernel
def _find_edges(data: Bytes, edges: Ids, fields_by_line_end: Ids) -> int:
    """Note each place where white space starts or ends. Returns the number of fields."""
    one = was_space = np.uint64(1)
    found = line = 0
    for start in range(0, len(data) - SCANNED_BYTES, SCANNED_BYTES):
        spaces = bytes_between(data, start, _TAB, _CARRIAGE_RETURN)
        spaces |= bytes_between(data, start, _SPACE, _SPACE)
        changes, was_space = spaces ^ (spaces << one | was_space), spaces >> np.uint64(63)
        feeds = bytes_between(data, start, _LINE_FEED, _LINE_FEED)
        while feeds:
            up_to_feed = feeds ^ (feeds - one)
            fields_by_line_end[np.uint64(line)] = (found + count_ones(changes & up_to_feed)) >> 1
            feeds, line = feeds & ~up_to_feed, line + 1
        while changes:
            edges[np.uint64(found)] = start + np.int64(trailing_zeros(changes))
            changes, found = changes & (changes - one), found + 1
    return found // 2


class UnitTable:
    """A hash table from the spelling of a unit to its id."""

    def __init__(self, units: Sequence[str]):
        encoded = [unit.encode() for unit in units]
        self._letters = padded(b"".join(encoded))
        self._offsets = offsets_of(lengths_of(encoded))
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
        if letters + SCANNED_BYTES > len(self._letters):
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
        self._slots = np.full(max(2 << capacity.bit_length(), _FEWEST_SLOTS), ABSENT, np.int32)
        offsets = self._offsets[: self._size + 1].astype(np.int32)
        spans, ids = np.column_stack([offsets[:-1], offsets[1:]]), np.empty(self._size, np.int32)
        _look_up(self._slots, self._letters, self._offsets, 0, self._letters, spans, True, ids)


@lean_kernel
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
        slot = _hash(data, start, length)
        while True:
            slot &= np.uint64(len(slots) - 1)
            unit = slots[slot]
            if unit == ABSENT:
                break
            own = offsets[np.uint64(unit)]
            is_as_long = offsets[np.uint64(unit + 1)] - own == length
            if is_as_long and _equal(letters, own, data, start, length):
                break
            slot += np.uint64(1)
        if unit == ABSENT and add:
            unit = slots[slot] = size
            for index in range(length):
                letters[offsets[size] + index] = data[start + index]
            offsets[size + 1] = offsets[size] + length
            size += 1
        ids[field] = unit
    return size


@lean_kernel
def _hash(data: Bytes, start: int, length: int) -> np.uint64:
    mixed, done = np.uint64(length), 0
    while True:
        first, second = _sixteen_bytes(data, start + done, length - done)
        mixed = (mixed ^ first) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(32) ^ second) * np.uint64(0xD6E8FEB86659FD93)
        mixed ^= mixed >> np.uint64(32)
        if (done := done + 16) >= length:
            return mixed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)


@lean_kernel
def _equal(one: Bytes, one_start: int, other: Bytes, other_start: int, length: int) -> bool:
    done = 0
    while True:
        ours = _sixteen_bytes(one, one_start + done, length - done)
        theirs = _sixteen_bytes(other, other_start + done, length - done)
        is_equal = bool((ours[0] == theirs[0]) & (ours[1] == theirs[1]))
        if (done := done + 16) >= length or not is_equal:
            return is_equal


@lean_kernel
def _sixteen_bytes(data: Bytes, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """With zeros beyond `length`. Most units are that short, and so take no unforeseen branch."""
    first = eight_bytes(data, start) & LOW_BYTES[np.uint64(min(length, 8))]
    return first, eight_bytes(data, start + 8) & LOW_BYTES[np.uint64(min(max(length - 8, 0), 8))]
