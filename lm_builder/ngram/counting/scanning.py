"""Counting all orders in one scan of sorted rows, where equal n-grams are neighbours."""

from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import NDArray

from corpora.support.cores.parallel import ordered_map
from corpora.support.cores.threads import one_ahead
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.progress import progress
from corpora.tokens import Ids, Offsets
from lm_builder.ngram.counting.counted import TALLIED_COUNTS, Counting
from lm_builder.ngram.counting.shelves import Shelf, Shelves
from lm_builder.ngram.counting.sorting import Piece, pieces, sort_rows
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.counting.windows import Packing, Rows, TextWindows, bits_at
from lm_builder.ngram.trie import check_size

_Lengths = NDArray[np.uint8]
_NO_UNIT = _NO_ORDER = -1
_STATE_VALUES = 8
_FOUND_ARRAYS = 6


def count_rows(
    rows: TextWindows | Shelf,
    counting: Counting,
    shelves: Shelves,
    workspace: Workspace,
    ngrams_elsewhere: int = 0,
) -> int:
    """Fill the shelves of one part of `Counts`. Returns the number of n-grams that it keeps."""
    scan, packing = _Scan(counting), counting.packing
    in_pieces = ordered_map(partial(in_order, packing), pieces(rows, packing, workspace))
    # The first piece takes a pass over all rows, and Ctrl-C reaches only this thread.
    first = list(islice(in_pieces, 1))
    # A row that holds no unit ends the n-grams of the last one.
    ending = in_order(packing, Piece(np.zeros(1, packing.dtype)))
    with progress("Counting n-grams", len(rows)) as bar:
        for positions, arrays in one_ahead(map(scan.count, chain(first, in_pieces, [ending]))):
            shelves.add(arrays)
            check_size(ngrams_elsewhere + scan.ngrams)
            bar.advance(positions)
    return scan.ngrams


class SortedPiece(NamedTuple):
    """Sorted rows, each of which stands for `repeats`."""

    rows: Rows
    repeats: int
    shared: _Lengths
    """How many first units each row has in common with the one before."""


def in_order(packing: Packing, piece: Piece) -> SortedPiece:
    """Sort a piece. This is the part of the work that needs no other piece."""
    rows = sort_rows(piece.rows[:], packing.order * packing.bits)
    return SortedPiece(rows, piece.repeats, _shared_units(rows, packing))


def _shared_units(rows: Rows, packing: Packing) -> _Lengths:
    units_in = np.minimum(np.arange(64 * packing.width + 1) // packing.bits, packing.order)
    shared = np.zeros(len(rows), np.uint8)
    _compare_neighbours(rows, units_in.astype(np.uint8), shared)
    return shared


@lean_kernel
def _compare_neighbours(rows: Rows, units_in: _Lengths, shared: _Lengths) -> None:
    for row in range(1, len(rows)):
        bits = 0
        for word in range(rows.shape[1]):
            equal = np.int64(leading_zeros(rows[row, word] ^ rows[row - 1, word]))
            bits += int(equal) * (bits == 64 * word)
        shared[row] = units_in[np.uint64(bits)]


class _Scan:
    """Takes pieces in order. An n-gram is stored when the first row after it comes."""

    def __init__(self, counting: Counting):
        self.ngrams = 0
        self._counting, self._packing = counting, counting.packing
        self._dtypes = counting.dtypes
        self._last_row = np.zeros(1, self._packing.dtype)
        self._rows_before = 0
        self._last_seen = np.full(counting.vocabulary_size + 1, -1)
        """For each unit, the last row that had it to the left."""
        # Pages of zeros take no memory until they are written, and only pruning writes these.
        kind = np.min_scalar_type(max(counting.thresholds) + 1)
        self._times_seen = np.zeros((counting.order + 1, counting.vocabulary_size), kind)
        self._states = np.zeros((counting.order + 1, _STATE_VALUES), np.int64)
        self._found = np.empty((_FOUND_ARRAYS, 0), np.int64)

    def count(self, piece: SortedPiece) -> tuple[int, list[NDArray[Any]]]:
        """The number of positions in the next piece, and what it adds to each shelf."""
        rows, repeats, shared = piece
        bits, order = self._packing.bits, self._packing.order
        shared[0] = _shared_units(np.concatenate([self._last_row, rows[:1]]), self._packing)[1]
        lefts, seen_at = np.empty(len(rows), np.int32), np.empty(len(rows), np.int64)
        _find_lefts(rows, bits, self._rows_before, self._last_seen, lefts, seen_at)
        if len(rows) > self._found.shape[1]:
            self._found = np.empty((_FOUND_ARRAYS, len(rows)), np.int64)
        arrays: list[NDArray[Any]] = []

        def store(values: NDArray[Any]) -> None:
            arrays.append(values.astype(self._dtypes[len(arrays)]))

        for place in (0, 1):  # `Counts.first_units` and `second_units`
            units = rows[:, 0][shared <= place] << np.uint64(place * bits) >> np.uint64(64 - bits)
            store(units[units > 0] - np.uint64(1))
        # By length. Unigrams are contexts whatever their count, and no order follows the top.
        thresholds = (0, 0, *self._counting.thresholds[1:], _NO_ORDER)
        for length in range(2, order + 1):
            tallies = np.zeros(TALLIED_COUNTS + 2, np.int64)
            ngrams, kept_lefts, contexts = _count_order(
                rows, repeats, self._rows_before, shared, lefts, seen_at, bits, length,
                thresholds[length - 1], thresholds[length], thresholds[length + 1],
                self._times_seen[length], self._states[length], tallies, self._found,
            )  # fmt: skip
            sizes = (ngrams, ngrams, ngrams * (length < order), kept_lefts, contexts)
            for values, size in zip(self._found, sizes, strict=False):
                store(values[:size])
            store(self._found[-1, : contexts if thresholds[length] else 0])
            store(tallies[1:-1])
            self.ngrams += ngrams
        self._last_row = rows[-1:].copy()
        self._rows_before += len(rows)
        return len(rows) * repeats, arrays


@lean_kernel
def _find_lefts(
    rows: Rows, bits: int, rows_before: int, last_seen: Offsets, lefts: Ids, seen_at: Offsets
) -> None:
    """The unit to the left of each row, and the last earlier row that had the same."""
    for row in range(len(rows)):
        field = rows[row, rows.shape[1] - 1] & np.uint64((1 << bits) - 1)
        lefts[row], seen_at[row] = np.int64(field) - 1, last_seen[field]
        last_seen[field] = rows_before + row


@lean_kernel
def _count_order(
    rows: Rows,
    repeats: int,
    rows_before: int,
    shared: _Lengths,
    lefts: Ids,
    seen_at: Offsets,
    bits: int,
    length: int,
    context_threshold: int,
    threshold: int,
    next_threshold: int,
    times_seen: NDArray[np.unsignedinteger],
    state: Offsets,
    tallies: Offsets,
    found: Offsets,
) -> tuple[int, int, int]:
    """Fill `found` with the next part of each array of a `CountedOrder`.

    Returns the numbers of n-grams, of left units and of contexts that it holds. `state` carries
    the open n-gram and context from piece to piece, and `times_seen` how often each unit has
    stood before that n-gram.
    """
    token, first_row, count, distinct_lefts = state[0], state[1], state[2], state[3]
    kept_lefts, context_count, family_size, pruned = state[4], state[5], state[6], state[7]
    ngrams = stored_lefts = contexts = np.uint64(0)
    for row in range(len(rows)):
        if shared[row] < length:
            adjusted = distinct_lefts if distinct_lefts else count
            tallies[np.uint64(min(adjusted, TALLIED_COUNTS + 1))] += 1
            found[0, ngrams], found[1, ngrams], found[2, ngrams] = token, adjusted, kept_lefts
            is_kept = count > threshold
            ngrams += np.uint64(is_kept)
            family_size += is_kept
            pruned += 0 if is_kept else adjusted
            token = bits_at(rows, row, (length - 1) * bits, bits) - 1
            first_row, count, distinct_lefts, kept_lefts = rows_before + row, 0, 0, 0
            if shared[row] < length - 1:
                found[4, contexts], found[5, contexts] = family_size, pruned
                contexts += np.uint64(context_count > context_threshold)
                context_count = family_size = pruned = 0
        if token == _NO_UNIT:
            context_count += repeats if bits_at(rows, row, (length - 2) * bits, bits) else 0
            continue
        context_count += repeats
        count += repeats
        left = lefts[row]
        if left == _NO_UNIT or next_threshold == _NO_ORDER:
            continue
        makes_ngram = is_new = seen_at[row] < first_row
        if next_threshold:
            before = 0 if is_new else np.int64(times_seen[left])
            times_seen[left] = min(before + repeats, next_threshold + 1)
            makes_ngram = before <= next_threshold < before + repeats
        distinct_lefts += is_new
        found[3, stored_lefts] = left
        stored_lefts += np.uint64(makes_ngram)
        kept_lefts += makes_ngram
    state[0], state[1], state[2], state[3] = token, first_row, count, distinct_lefts
    state[4], state[5], state[6], state[7] = kept_lefts, context_count, family_size, pruned
    return np.int64(ngrams), np.int64(stored_lefts), np.int64(contexts)  # type: ignore[return-value]
