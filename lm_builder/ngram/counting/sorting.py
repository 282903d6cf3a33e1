"""A sample sort, for more rows than memory holds.

Rows are dealt onto shelves between splitters that a sample gives, until a shelf is small enough to
be sorted in memory. A row that equals a splitter is counted and not stored. Any very frequent row
becomes a splitter, so no text is too skewed.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from corpora.support.cores.parallel import ordered_map
from corpora.support.kernels.compiled import inline_kernel
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids, Offsets
from lm_builder.ngram.counting.shelves import Shelf, Shelves, grouped
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.counting.windows import Packing, Rows, TextWindows, Words, bits_at

MAX_SHELVES = 256
"""With more, each block would leave fragments that are too small to read fast."""
_STRETCHES_A_SHELF, _ROWS_A_STRETCH = 2, 64


class Piece(NamedTuple):
    """Unsorted rows that sort after those of all earlier pieces. Each stands for `repeats`."""

    rows: TextWindows | Shelf | Rows
    repeats: int = 1


def pieces(rows: TextWindows | Shelf, packing: Packing, workspace: Workspace) -> Iterator[Piece]:
    """Part the rows into pieces of at most a block."""
    if len(rows) <= workspace.block_rows:
        yield from [Piece(rows)] if len(rows) else []
        return
    splitters = quantiles(rows, min(2 * len(rows) // workspace.block_rows, MAX_SHELVES), packing)
    shelves = Shelves([packing.dtype] * (len(splitters) + 1), workspace.column(np.uint8))
    repeats = deal(rows, workspace.blocks(len(rows)), splitters, shelves)
    yield from pieces(shelves[0], packing, workspace)
    for place, count in enumerate(repeats.tolist()):
        yield Piece(splitters[place : place + 1], count)
        yield from pieces(shelves[place + 1], packing, workspace)


def quantiles(rows: TextWindows | Shelf, parts: int, packing: Packing) -> Rows:
    """Distinct rows, in order, that cut all rows into about so many equal parts."""
    stretches = parts * _STRETCHES_A_SHELF
    starts = (len(rows) * stretch // stretches for stretch in range(stretches))
    sample = np.concatenate([rows[start : start + _ROWS_A_STRETCH] for start in starts])
    sample = sort_rows(sample, 64 * packing.width)
    return distinct(sample[np.arange(1, parts) * len(sample) // parts])


def distinct(rows: Rows) -> Rows:
    """Each of some sorted rows once."""
    return rows.compress(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)), axis=0)


def deal(
    rows: TextWindows | Shelf, blocks: Iterable[slice], splitters: Rows, shelves: Shelves
) -> Offsets:
    """Put these blocks on the shelves between the splitters. Returns the count of each splitter."""
    repeats = np.zeros(len(splitters), np.int64)
    for dealt, sizes in ordered_map(partial(_deal_block, rows, splitters), blocks):
        between, equal = np.split(sizes, [len(splitters) + 1])
        shelves.add_grouped(dealt[: between.sum()], between)
        repeats += equal
    return repeats


def _deal_block(source: TextWindows | Shelf, splitters: Rows, block: slice) -> tuple[Rows, Offsets]:
    rows = source[block]
    groups = np.empty(len(rows), np.int32)
    _classify(rows, splitters, groups)
    return grouped(rows, groups, 2 * len(splitters) + 1)


@lean_kernel
def _classify(rows: Rows, splitters: Rows, groups: Ids) -> None:
    """Number the gaps between the splitters, and after them the splitters themselves."""
    count = len(splitters)
    # All rows take each step of the search together, so that none waits for its last step.
    for row in range(len(rows)):
        groups[row] = 0
    span = count
    while span > 1:
        half = span >> 1
        for row in range(len(rows)):
            ours, theirs = _first_difference(rows, row, splitters, groups[row] + half)
            groups[row] += half * (ours >= theirs)
        span -= half
    for row in range(len(rows)):
        ours, theirs = _first_difference(rows, row, splitters, groups[row])
        groups[row] += (ours > theirs) + (ours == theirs) * (count + 1)


@inline_kernel
def _first_difference(rows: Rows, row: int, others: Rows, other: int) -> tuple[int, int]:
    """The first words in which two rows differ, or else their last."""
    ours, theirs = rows[np.uint64(row), 0], others[np.uint64(other), 0]
    if ours == theirs:
        for word in range(1, rows.shape[1]):
            if ours == theirs:
                ours, theirs = rows[row, word], others[other, word]
    return ours, theirs


def sort_rows(rows: Rows, key_bits: int) -> Rows:
    """Sort by the first so many bits.

    NumPy sorts single words with vector instructions. So each round sorts the rows that are still
    tied by a word that holds the number of their tie, their next bits and their place.
    """
    order, places = np.arange(len(rows)), np.arange(len(rows))
    ties, done = np.zeros(len(rows), np.int64), 0
    while len(places) > 1 and done < key_bits:
        place_bits = (len(places) - 1).bit_length()
        bits = min(64 - place_bits - int(ties[-1]).bit_length(), key_bits - done)
        members, keys = order[places], np.empty(len(places), np.uint64)
        _make_keys(rows, members, ties, done, bits, place_bits, keys)
        keys.sort()
        tied = _settle(keys, place_bits, members, order, places, ties)
        places, ties, done = places[:tied], ties[:tied], done + bits
    return rows.take(order, axis=0, mode="clip")


@lean_kernel
def _make_keys(
    rows: Rows, members: Offsets, ties: Offsets, start: int, bits: int, place_bits: int, keys: Words
) -> None:
    for place in range(len(keys)):
        key = ties[place] << bits | bits_at(rows, members[place], start, bits)
        keys[place] = key << place_bits | place


@lean_kernel
def _settle(
    keys: Words, place_bits: int, members: Offsets, order: Offsets, places: Offsets, ties: Offsets
) -> int:
    """Reorder by sorted keys. Returns how many rows are still tied, now first in the last two."""
    shift, tied, tie = np.uint64(place_bits), 0, -1
    mask, ties_with_last = np.uint64((1 << place_bits) - 1), False
    for index in range(len(keys)):
        key, place = keys[index], places[index]
        order[np.uint64(place)] = members[key & mask]
        ties_with_next = index + 1 < len(keys) and keys[index + 1] >> shift == key >> shift
        tie += ties_with_next & (not ties_with_last)
        places[np.uint64(tied)], ties[np.uint64(tied)] = place, tie
        tied += ties_with_next | ties_with_last
        ties_with_last = ties_with_next
    return tied
