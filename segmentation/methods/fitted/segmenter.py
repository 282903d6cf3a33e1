"""Cutting words by a trigram model of morphs, and learning that model from its own cuts."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Base64Bytes, Field, model_validator

from corpora.support.stored import Stored
from corpora.tokens import Mask, Offsets
from segmentation.graphemes import Graphemes
from segmentation.methods.fitted.search import cheapest_starts
from segmentation.methods.fitted.trigrams import (
    Trigrams,
    are_sound,
    count_ngrams,
    estimate,
)
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.morph_trie import Edges, morph_trie
from segmentation.methods.morfessor.pieces import number_pieces
from segmentation.segmenter import Cuts, Segmenter

_FILE = "fitted.json"
_RECUTS = 4
_COUNT_POWER = 0.6
"""Common words get n-grams of their own under any cut, so they have less say."""


class _StoredCounts(Stored):
    morphs: list[str]
    """In spelling order, from the empty one, which stands for the edge of a word."""
    orders: list[Base64Bytes] = Field(min_length=3, max_length=3)
    """Rows of three little-endian 64-bit numbers. Lists of numbers would be slow to read."""

    @property
    def rows(self) -> list[Offsets]:
        return [np.frombuffer(rows, "<i8").astype(np.int64).reshape(-1, 3) for rows in self.orders]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        in_order = self.morphs[:1] == [""] and self.morphs == sorted(set(self.morphs))
        if not (in_order and are_sound(self.rows, len(self.morphs))):
            raise ValueError("the counts do not match the morphs")
        return self


@dataclass(frozen=True, eq=False)
class FittedSegmenter(Segmenter):
    """An n-gram model wastes less on cuts that never occur if it would choose the cuts itself."""

    morphs: Sequence[str]
    orders: list[Offsets]
    graphemes: Graphemes

    @classmethod
    def fit(
        cls, counts: Mapping[str, int], first_cuts: Mask, graphemes: Graphemes
    ) -> "FittedSegmenter":
        """Start from a `cut_mask` of the words, and count and cut in turn."""
        batch = WordBatch.of(list(counts), graphemes)
        weights = np.rint(np.array(list(counts.values()), np.float64) ** _COUNT_POWER)

        def counted(starts: Mask) -> FittedSegmenter:
            pieces, ids = number_pieces(batch.codes, starts)
            morphs = ["", *sorted(pieces)]
            numbers = dict(zip(morphs, range(len(morphs)), strict=True))
            ids = np.array([numbers[piece] for piece in pieces], np.int32)[ids]
            orders = count_ngrams(ids, batch.piece_offsets(starts), weights, len(morphs))
            return cls(morphs, orders, graphemes)

        segmenter = counted(batch.word_starts() | first_cuts)
        for _ in range(_RECUTS):
            segmenter = counted(segmenter._starts(batch))
        return segmenter

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        batch = WordBatch.of(words, self.graphemes)
        return batch.cuts(self._starts(batch))

    def cut_mask(self, words: Sequence[str]) -> Mask:
        batch = WordBatch.of(words, self.graphemes)
        return self._starts(batch) & ~batch.word_starts()

    def save(self, folder: Path) -> None:
        orders = [b64encode(rows.astype("<i8").tobytes()) for rows in self.orders]
        _StoredCounts(morphs=list(self.morphs), orders=orders).write(folder / _FILE)

    @classmethod
    def load(cls, folder: Path, graphemes: Graphemes) -> Self:
        """Read what `save` wrote."""
        stored = _StoredCounts.read(folder / _FILE)
        return cls(stored.morphs, stored.rows, graphemes)

    def _starts(self, batch: WordBatch) -> Mask:
        return cheapest_starts(batch, *self._search)

    @cached_property
    def _search(self) -> tuple[Edges, Trigrams]:
        return morph_trie(self.morphs), estimate(self.orders)
