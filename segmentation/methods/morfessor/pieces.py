"""The pieces of cut words, numbered or written out, with no Python object for each.

`starts` has a flag for each character of the words: whether a piece starts there.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids, Mask, Offsets, offsets_of, run_positions

Counts = NDArray[np.int64]

_MIXER = 0x9E3779B97F4A7C15
_SLOTS_A_PIECE = 2
_SPACE, _PLUS, _LINE_FEED, _DIGIT_ZERO = b" +\n0"
_LONGEST_COUNT = len(f"{2**63} ")


def number_pieces(codes: Ids, starts: Mask) -> tuple[list[str], Ids]:
    """The distinct pieces of words, as they first appear, and the number of each piece in turn."""
    ids = np.empty(np.count_nonzero(starts), np.int32)
    room, found = min(1 << len(ids).bit_length(), 1 << 15), -1
    while found < 0:
        spans, slots = np.empty((room, 2), np.int64), np.zeros(_SLOTS_A_PIECE * room, np.int32)
        found = _number(codes, starts, slots, spans, ids)
        room *= 8
    firsts, sizes = spans[:found, 0], spans[:found, 1] - spans[:found, 0]
    text = str(codes[run_positions(firsts, sizes)].data, "utf-32-le", "surrogatepass")
    return [text[start:end] for start, end in pairwise(offsets_of(sizes).tolist())], ids


def piece_lines(codes: Ids, offsets: Offsets, starts: Mask, counts: Counts) -> memoryview:
    """A line of UTF-8 for each word, such as `12 ház + ak`."""
    most = 4 * len(codes) + 3 * np.count_nonzero(starts) + _LONGEST_COUNT * len(counts)
    lines = np.empty(most, np.uint8)
    return lines[: _write_lines(codes, offsets, starts, counts, lines)].data


@lean_kernel
def _spells(codes: Ids, start: Any, end: Any, other: Any, other_end: Any) -> bool:
    if end - start != other_end - other:
        return False
    while start < end and codes[np.uint64(start)] == codes[np.uint64(other)]:
        start, other = start + 1, other + 1
    return bool(start == end)


@lean_kernel
def _number(codes: Ids, starts: Mask, slots: Ids, spans: Offsets, ids: Ids) -> int:
    """Gives the number of distinct pieces, or -1 if `spans` cannot hold them."""
    found = end = 0
    for piece in range(len(ids)):
        start, key = end, np.uint64(0)
        while end == start or (end < len(codes) and not starts[np.uint64(end)]):
            key = (key + np.uint64(codes[np.uint64(end)])) * np.uint64(_MIXER)
            end += 1
        slot = (key >> np.uint64(32)) & np.uint64(len(slots) - 1)
        while slots[slot]:
            known = np.uint64(slots[slot] - 1)
            if _spells(codes, start, end, spans[known, 0], spans[known, 1]):
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if not slots[slot]:
            if found == len(spans):
                return -1
            spans[found, 0], spans[found, 1] = start, end
            found += 1
            slots[slot] = found
        ids[piece] = slots[slot] - 1
    return found


@lean_kernel
def _write_count(count: int, lines: NDArray[np.uint8], at: int) -> int:
    power = 1
    while count // power >= 10:
        power *= 10
    while power:
        lines[at] = _DIGIT_ZERO + count // power % 10
        at, power = at + 1, power // 10
    return at


@lean_kernel
def _write_character(code: int, lines: NDArray[np.uint8], at: int) -> int:
    if code < 0x80:
        lines[np.uint64(at)] = code
        return at + 1
    more = 1 + (code >= 0x800) + (code >= 0x10000)
    lines[at] = (0xFF80 >> more) & 0xFF | code >> 6 * more
    for place in range(1, more + 1):
        lines[at + place] = 0x80 | (code >> 6 * (more - place)) & 0x3F
    return at + more + 1


@lean_kernel
def _write_lines(
    codes: Ids, offsets: Offsets, starts: Mask, counts: Counts, lines: NDArray[np.uint8]
) -> int:
    at = 0
    for word in range(len(counts)):
        at = _write_count(counts[word], lines, at)
        lines[at] = _SPACE
        at += 1
        for place in range(offsets[word], offsets[word + 1]):
            if starts[np.uint64(place)] and place > offsets[word]:
                lines[at], lines[at + 1], lines[at + 2] = _SPACE, _PLUS, _SPACE
                at += 3
            at = _write_character(codes[np.uint64(place)], lines, at)
        lines[at] = _LINE_FEED
        at += 1
    return at
