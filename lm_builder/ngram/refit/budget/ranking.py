"""One shard's most useful n-grams, found while its share of the text streams through.

A shard takes the positions that follow some of the units. It so has each of its contexts whole,
and all their suffixes too. Its rows are dealt onto shelves on disk. A context too common for one
shelf is counted in passing, and its rows are dealt again by the unit before it.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.cores.parallel import ordered_map, worker_count
from corpora.support.kernels.compiled import kernel
from corpora.support.memory.disk_arrays import Column, map_array, release, save_array
from corpora.tokens import Floats, Ids, Offsets, TokenText
from lm_builder.ngram.counting.shelves import Shelf, Shelves, grouped
from lm_builder.ngram.refit.budget.gains import Rows, ranked_ngrams
from lm_builder.ngram.refit.budget.limits import RANKS, Wanted

_SHELF_UNITS = 2 << 20
"""A shelf's rows hold about so many units. It is fixed, since ties fall in the shelves' order."""
_SHARES_A_SHARD = 2
"""A shard keeps so many times its even share of the candidates."""
_STREAMING_BYTES, _BYTES_PER_VOCABULARY_UNIT = 100 << 20, 100


def ranking_bytes(tokens: int, vocabulary_size: int, order: int) -> int:
    """The memory that a shard takes. Each unit of a row may end an n-gram that is spelled out."""
    row_units = tokens * order
    on_shelves = min(row_units, _SHELF_UNITS * worker_count()) * (18 + 2 * order)
    passing = min(8 * row_units, _STREAMING_BYTES)
    return on_shelves + passing + _BYTES_PER_VOCABULARY_UNIT * vocabulary_size


class Ranked(NamedTuple):
    """The result of a shard."""

    folder: Path

    def ngrams_by_rank(self) -> Offsets:
        """How many n-grams it has of each rank."""
        ngrams: Offsets = np.load(self.folder / "ngrams.npy")
        return ngrams

    def of_each_rank(self) -> Iterator[Ids]:
        """From the highest rank down, its n-grams, each as its length and its units."""
        listed = map_array(self.folder / "listed.npy")
        ends = np.load(self.folder / "ends.npy")
        for start, end in zip([0, *ends], ends, strict=False):
            yield listed[start:end]
            release(listed)


def rank_shard(
    text: TokenText,
    counts_file: Path,
    order: int,
    wanted: Wanted,
    part: int,
    parts: int,
    folder: Path,
) -> None:
    """The units are dealt to the `parts` like cards, from the commonest down."""
    counts = np.load(counts_file)
    chances = counts / counts.sum()
    counts[[SENTENCE_START_ID, SENTENCE_END_ID]] = counts[SENTENCE_END_ID], 0
    is_own = np.zeros(len(counts), np.bool_)
    is_own[np.argsort(-counts, kind="stable")[part::parts]] = True
    share = _SHARES_A_SHARD * max(counts[is_own].sum() / counts.sum(), 1 / parts)
    ranking = _Ranking(order, wanted if share >= 1 else wanted.times(share), len(counts))
    if order > 1:
        tokens = min(ranking.block_rows * parts, _SHELF_UNITS * 2)
        rows = ordered_map(
            lambda block: _windows(block.ids, block.offsets, is_own, order), text.blocks(tokens)
        )
        ranking.go_through(rows, 1, counts * is_own, chances)
    ranking.save(folder)


class _Ranking:
    def __init__(self, order: int, wanted: Wanted, units: int):
        self.block_rows = max(_SHELF_UNITS // order, 2)
        self._order, self._wanted, self._units = order, wanted, units
        self._listed, self._starts = Column(np.int32), list[Offsets]()
        self._ngrams = np.zeros(RANKS, np.int64)

    def go_through(
        self, blocks: Iterable[Rows], depth: int, counts: Offsets, chances: Floats
    ) -> None:
        """Rank rows that agree before column `depth`, given the counts of that column."""
        is_common = counts > self.block_rows
        shelf_of = (np.cumsum(np.where(is_common, 0, counts)) // self.block_rows).astype(np.int32)
        usual = int(shelf_of[-1]) + 1
        count = usual + int(is_common.sum())
        shelf_of[is_common] = np.arange(usual, count)
        shelves = Shelves([np.dtype((np.uint32, (self._order,)))] * count, Column(np.uint8))
        for dealt in ordered_map(
            lambda rows: grouped(rows, shelf_of[rows[:, depth]], count), blocks
        ):
            shelves.add_grouped(*dealt)

        def rank(shelf: Shelf) -> tuple[Ids, Offsets, Offsets]:
            rows = shelf[:]
            return self._ranked(rows, np.ones(len(rows), np.int64), chances[rows[:, 0]], depth)

        for ranked in ordered_map(rank, filter(len, map(shelves.__getitem__, range(usual)))):
            self._add(*ranked)
        for number in range(usual, count):
            self._go_through_common(shelves[number], depth, chances)

    def save(self, folder: Path) -> None:
        """Write the n-grams that are still wanted, from the highest rank down."""
        least_rank = self._wanted.least_rank(self._ngrams)
        self._ngrams[:least_rank] = 0
        starts, listed, ends = np.reshape(self._starts, (-1, RANKS + 1)), Column(np.int32), []
        for rank in reversed(range(RANKS)):
            for start, end in starts[:, rank : rank + 2].tolist() if self._ngrams[rank] else ():
                listed.append(self._listed[start:end])
            ends.append(len(listed))
        save_array(folder / "listed.npy", listed.mapped())
        np.save(folder / "ends.npy", ends)
        np.save(folder / "ngrams.npy", self._ngrams)

    def _go_through_common(self, shelf: Shelf, depth: int, chances: Floats) -> None:
        def blocks() -> Iterator[Rows]:
            starts = range(0, len(shelf), self.block_rows)
            return (shelf[start : start + self.block_rows] for start in starts)

        context = shelf[:1][0, : depth + 1]
        goes_on = depth + 1 < self._order and context[depth] != SENTENCE_START_ID
        following, preceding = np.zeros((2, self._units), np.int64)
        for rows in blocks():
            np.add.at(following, rows[:, 0], 1)
            if goes_on:
                np.add.at(preceding, rows[:, depth + 1], 1)
        units = np.flatnonzero(following)
        rows, own_chances = np.tile(context, (len(units), 1)), chances[units]
        rows[:, 0] = units
        self._add(*self._ranked(rows, following[units], own_chances, depth))
        if goes_on:
            chances = np.zeros(self._units)
            chances[units] = own_chances
            self.go_through(blocks(), depth + 1, preceding, chances)

    def _ranked(
        self, rows: Rows, weights: Offsets, chances: Floats, depth: int
    ) -> tuple[Ids, Offsets, Offsets]:
        # The least rank only rises, so a thread that sees it late just finds more to throw away.
        least_rank = self._wanted.least_rank(self._ngrams)
        return ranked_ngrams(rows, weights, chances, depth, least_rank, self._units)

    def _add(self, listed: Ids, starts: Offsets, ngrams: Offsets) -> None:
        self._starts.append(starts + len(self._listed))
        self._listed.append(listed)
        self._ngrams = self._ngrams + ngrams


@kernel
def _windows(ids: Ids, offsets: Offsets, is_own: NDArray[np.bool_], order: int) -> Rows:
    """A row for each unit and sentence end that follows one of the shard's own units."""
    size = (len(offsets) - 1) * is_own[SENTENCE_START_ID]
    for unit in ids:
        size += is_own[np.uint32(unit)]
    rows, row = np.empty((size, order), np.uint32), 0
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        for place in range(start, end + 1):
            if is_own[np.uint32(ids[place - 1] if place > start else SENTENCE_START_ID)]:
                rows[row, 0] = ids[place] if place < end else SENTENCE_END_ID
                for age in range(1, order):
                    rows[row, age] = ids[place - age] if place - age >= start else SENTENCE_START_ID
                row += 1
    return rows
