"""Cutting words by a trigram model of morphs, and learning that model from its own cuts."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Base64Bytes, Field, model_validator

from corpora.support.kernels.compiled import kernel
from corpora.support.stored import Stored
from corpora.tokens import Ids, Mask, Offsets, offsets_of
from segmentation.graphemes import Graphemes
from segmentation.methods.fitted.trigrams import (
    EDGE,
    Trigrams,
    are_sound,
    count_ngrams,
    estimate,
    follow,
)
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.pieces import number_pieces
from segmentation.segmenter import Cuts, Segmenter

_FILE = "fitted.json"
_ROUNDS = 5
_COUNT_POWER = 0.6
"""Common words get n-grams of their own under any cut, so they have less say."""
_HYPOTHESES = 12
_BEAM = 7.0
_UNKNOWN_COST = 1e6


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
    def fit(cls, counts: Mapping[str, int], cuts: Sequence[Cuts], graphemes: Graphemes) -> Self:
        """Start from these cuts, and count and cut in turn."""
        batch = WordBatch.of(list(counts), graphemes)
        weights = np.rint(np.array(list(counts.values()), np.float64) ** _COUNT_POWER)
        starts = batch.word_starts()
        inner = np.fromiter((cut for word in cuts for cut in word), np.int64)
        starts[np.repeat(batch.offsets[:-1], list(map(len, cuts))) + inner] = True
        for _ in range(_ROUNDS):
            pieces, ids = number_pieces(batch.codes, starts)
            morphs = ["", *sorted(pieces)]
            numbers = dict(zip(morphs, range(len(morphs)), strict=True))
            ids = np.array([numbers[piece] for piece in pieces], np.int32)[ids]
            orders = count_ngrams(ids, batch.piece_offsets(starts), weights, len(morphs))
            segmenter = cls(morphs, orders, graphemes)
            starts = segmenter._starts(batch)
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
        # A 0 after each morph sorts it before its extensions.
        spelled = WordBatch.of([f"{morph}\0" for morph in self.morphs], None).codes
        firsts = offsets_of([len(morph) + 1 for morph in self.morphs])[:-1]
        atom_starts = np.append(batch.atom_starts, True)
        longest = int(np.diff(batch.offsets).max(initial=0))
        model = estimate(self.orders)
        return _cut(model, spelled, firsts, batch.codes, batch.offsets, atom_starts, longest)


@kernel
def _first_with(spelled: Ids, firsts: Offsets, low: int, high: int, depth: int, code: int) -> int:
    """Among morphs with one prefix, the first whose next character is not below `code`."""
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if spelled[firsts[middle] + depth] < code else (low, middle)
    return low


@kernel
def _cut(
    model: Trigrams,
    spelled: Ids,
    firsts: Offsets,
    codes: Ids,
    offsets: Offsets,
    atom_starts: Mask,
    longest: int,
) -> Mask:
    """A beam search in each word. A grapheme that is no morph stands alone."""
    starts, cells = np.zeros(len(codes), np.bool_), (longest + 1, _HYPOTHESES)
    states, costs, links = np.zeros(cells, np.int64), np.zeros(cells), np.zeros(cells, np.int64)
    held = np.zeros(longest + 1, np.int64)
    for word in range(len(offsets) - 1):
        first, length = offsets[word], offsets[word + 1] - offsets[word]
        held[: length + 1] = 0
        held[0], states[0, 0], costs[0, 0] = 1, EDGE, 0
        for start in range(length):
            if not held[start]:
                continue
            limit = costs[start, : held[start]].min() + _BEAM
            low, high, one_atom = 0, len(firsts), True
            for end in range(start + 1, length + 1):
                code, depth = max(codes[first + end - 1], 1), end - start - 1
                low = _first_with(spelled, firsts, low, high, depth, code)
                high = _first_with(spelled, firsts, low, high, depth, code + 1)
                if not atom_starts[first + end]:
                    continue
                known = low < high and not spelled[firsts[low] + depth + 1]
                for before in range(held[start] if known or one_atom else 0):
                    if costs[start, before] > limit:
                        continue
                    cost, state = _UNKNOWN_COST, len(model.morph)
                    if known:
                        cost, state = follow(model, states[start, before], low)
                    cost, slot = cost + costs[start, before], 0
                    while slot < held[end] and states[end, slot] != state:
                        slot += 1
                    if slot == _HYPOTHESES:
                        slot = int(costs[end].argmax())
                    if slot == held[end] or cost < costs[end, slot]:
                        states[end, slot], costs[end, slot] = state, cost
                        links[end, slot] = start * _HYPOTHESES + before
                        held[end] = max(held[end], slot + 1)
                if low == high:
                    break
                one_atom = False
        for slot in range(held[length]):
            costs[length, slot] += follow(model, states[length, slot], EDGE)[0]
        end, slot = length, int(costs[length, : held[length]].argmin())
        while end:
            end, slot = divmod(links[end, slot], _HYPOTHESES)
            starts[first + end] = True
    return starts
