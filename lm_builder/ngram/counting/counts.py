"""Counting the n-grams of a text into a trie, one order after another, in bounded memory.

Each position of the text is a row that holds its last few units. When the rows are sorted by
their last n units, a stable sort by the unit before those sorts them by their last n + 1. So
each order takes one pass, and comes out in trie order.

A row that ends in `<s>` is no n-gram. It stands for the context that ends in `</s>` before it,
so that every n-gram shows up as a context in the next pass, childless ones too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.compiled import kernel
from corpora.support.parallel import ordered_map
from corpora.tokens import Ids, Offsets, TokenText, offsets_of
from lm_builder.ngram.counting.sorting import Buckets, Dealt, Field, Piece, Rows, Sorter
from lm_builder.ngram.counting.storage import Column, Workspace
from lm_builder.ngram.counting.windows import Packing, UnitStream

_NO_FIELD = Field(0, 0, 0)
_WHOLE_FIRST_WORD = Field(0, 0, 2**32 - 1)


@dataclass(eq=False)
class CountedOrder:
    """The n-grams of one order, in trie order. Order 1 has every unit, and `<s>` counts 0."""

    buckets: Buckets
    first_sibling: Column
    """Where the n-grams of each context start: `first_child` of the order below."""
    tokens: Column
    first_occurrence: Column
    """Its differences are the counts."""
    first_left: Column
    """Offsets into `left_tokens`."""
    left_tokens: Column
    """The distinct units seen before each n-gram. Empty on the top order."""

    def __len__(self) -> int:
        return len(self.tokens)

    def counts(self, block: slice) -> Ids:
        """How often each n-gram occurs."""
        return np.diff(self.first_occurrence[block.start : block.stop + 1])

    def left_counts(self, block: slice) -> Ids:
        """How many distinct units precede each n-gram."""
        return np.diff(self.first_left[block.start : block.stop + 1])

    def pass_up(self, values: Column) -> Column:
        """From a 32-bit value for each n-gram, that of its suffix for each of the next order."""
        workspace = self.buckets.workspace
        sorter = Sorter(self.buckets, 2, _WHOLE_FIRST_WORD)

        def deal(family: tuple[slice, Ids]) -> Dealt:
            block, first_left = family
            rows = np.empty((first_left[-1] - first_left[0], 2), np.uint32)
            rows[:, 0] = self.left_tokens[first_left[0] : first_left[-1]]
            rows[:, 1] = np.repeat(values[block].view(np.uint32), np.diff(first_left))
            return sorter.deal(rows)

        for dealt in ordered_map(deal, workspace.families(self.first_left)):
            sorter.add(dealt)
        kind = values[:0].dtype
        passed = workspace.column(kind)
        for rows in ordered_map(sorter.read, sorter.pieces()):
            passed.append(rows[:, 1].view(kind))
        return passed


def count_orders(stream: UnitStream, order: int) -> Iterator[CountedOrder]:
    """Count the unigrams, then the bigrams, and so on up to `order`."""
    buckets = Buckets(stream.unit_counts, stream.workspace)
    packing = Packing(stream.vocabulary_size, order)
    sorter = Sorter(buckets, packing.width, packing.fields[0])
    blocks = stream.workspace.blocks(len(stream.ids))
    for dealt in ordered_map(partial(_deal_windows, stream, packing, sorter), blocks):
        sorter.add(dealt)
    for length in range(1, order + 1):
        left = packing.fields[length] if length < order else _NO_FIELD
        next_sorter = Sorter(buckets, packing.width, left)
        counted = _count_order(buckets, packing, length, sorter, next_sorter)
        sorter = next_sorter
        if length <= 2:
            _include_unseen_units(counted, length, stream)
        yield counted


def _deal_windows(stream: UnitStream, packing: Packing, sorter: Sorter, block: slice) -> Dealt:
    return sorter.deal(packing.pack(stream.windows(block, len(packing.fields))))


def _count_order(
    buckets: Buckets, packing: Packing, length: int, sorter: Sorter, next_sorter: Sorter
) -> CountedOrder:
    """Read the rows in order, count them, and hand them to the next pass."""
    is_top = length == len(packing.fields)

    def read(piece: Piece) -> tuple[Rows, Dealt | None]:
        rows = sorter.read(piece)
        complete = is_top or (length > 1 and SENTENCE_START_ID in piece.units)
        return rows, None if complete else next_sorter.deal(rows)

    columns = [buckets.workspace.column() for _ in range(5)]
    context_masks = packing.context_masks(length)
    previous = np.full(packing.width, 2**32 - 1, np.uint32)
    totals = np.zeros(3, np.int64)
    last_seen_before = np.zeros(len(buckets.bucket_of), np.int32)
    for rows, dealt in ordered_map(read, sorter.pieces()):
        left = _NO_FIELD if dealt is None else packing.fields[length]
        found = np.empty((len(columns), len(rows)), np.int32)
        contexts, ngrams, lefts = _count_rows(
            rows, previous, context_masks, packing.fields[0].mask, *left, totals,
            last_seen_before, found,
        )  # fmt: skip
        previous = rows[-1].copy()
        sizes = (contexts, ngrams, ngrams, ngrams, lefts)
        for column, values, size in zip(columns, found, sizes, strict=True):
            column.append(values[:size])
        if dealt is not None:
            next_sorter.add(dealt)
    counted = CountedOrder(buckets, *columns)
    offsets = (counted.first_sibling, counted.first_occurrence, counted.first_left)
    for column, total in zip(offsets, totals.tolist(), strict=True):
        column.append([total])
    return counted


@kernel
def _count_rows(
    rows: Rows,
    previous: NDArray[np.uint32],
    context_masks: NDArray[np.uint32],
    token_mask: int,
    left_word: int,
    left_shift: int,
    left_mask: int,
    totals: Offsets,
    last_seen_before: Ids,
    found: Ids,
) -> tuple[int, int, int]:
    """Fill `found` with the next part of each column of a `CountedOrder`.

    `totals` (n-grams, occurrences, left units) and `last_seen_before` (for each unit, the
    number of the last n-gram that it preceded) carry over from block to block. Every value is
    written and then kept or not, since branches here cannot be predicted.
    """
    first_sibling, tokens, first_occurrence = found[0], found[1], found[2]
    first_left, left_tokens = found[3], found[4]
    ngrams_before, occurrences, lefts_before = totals[0], totals[1], totals[2]
    contexts = ngrams = lefts = 0
    for row in range(len(rows)):
        changed = 0
        for word in range(len(previous)):
            changed |= (rows[row, word] ^ previous[word]) & context_masks[word]
        token = rows[row, 0] & token_mask
        is_new = (changed != 0) | (token != previous[0] & token_mask)
        for word in range(len(previous)):
            previous[word] = rows[row, word]
        first_sibling[contexts] = ngrams_before + ngrams
        contexts += changed != 0
        if token == SENTENCE_START_ID:
            continue
        tokens[ngrams] = token
        first_occurrence[ngrams] = occurrences
        first_left[ngrams] = lefts_before + lefts
        ngrams += is_new
        occurrences += 1
        if left_mask:
            left = rows[row, left_word] >> left_shift & left_mask
            left_tokens[lefts] = left
            lefts += last_seen_before[left] != ngrams_before + ngrams
            last_seen_before[left] = ngrams_before + ngrams
    totals[0], totals[1], totals[2] = ngrams_before + ngrams, occurrences, lefts_before + lefts
    return contexts, ngrams, lefts


def _include_unseen_units(counted: CountedOrder, length: int, stream: UnitStream) -> None:
    """Give every unit a place among the unigrams, or among the contexts of bigrams."""

    def column_of(values: NDArray[np.integer] | list[int]) -> Column:
        column = stream.workspace.column()
        column.append(values)
        return column

    seen = np.sign(stream.unit_counts)
    if length == 2:
        counted.first_sibling = column_of(counted.first_sibling[:][offsets_of(seen)])
        return
    seen[SENTENCE_START_ID] = 0
    counted.first_sibling = column_of([0, len(seen)])
    counted.tokens = column_of(np.arange(len(seen)))
    counted.first_occurrence = column_of(counted.first_occurrence[:][offsets_of(seen)])
    counted.first_left = column_of(counted.first_left[:][offsets_of(seen)])


@dataclass(eq=False)
class CountLevel:
    """The n-grams of one order in memory, laid out like a `Level`."""

    tokens: Ids
    first_child: Ids
    counts: Ids
    """How often each n-gram occurs. `<s>` counts once a sentence."""
    suffix: Ids
    """Each n-gram without its first unit, in the level below. Empty on level 1."""


def count_ngrams(text: TokenText, order: int) -> list[CountLevel]:
    """Count all n-grams up to `order` into a trie with suffix links."""
    workspace = Workspace.within(None, order, len(text.ids))
    levels: list[CountLevel] = []
    suffix = empty = np.zeros(0, np.int32)
    for counted in count_orders(UnitStream.of(text, workspace), order):
        if levels:
            levels[-1].first_child = counted.first_sibling[:]
        counts = counted.counts(slice(0, len(counted)))
        levels.append(CountLevel(counted.tokens[:], empty, counts, suffix))
        if len(levels) < order:
            nodes = workspace.column()
            nodes.append(np.arange(len(counted), dtype=np.int32))
            suffix = counted.pass_up(nodes)[:]
    levels[0].counts[SENTENCE_START_ID] = len(text)
    return levels
