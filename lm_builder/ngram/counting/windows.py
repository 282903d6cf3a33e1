"""A text as rows of bits: for each position, the units from there on and the unit to the left.

A row holds each id plus 1, first unit foremost, and zeros beyond `</s>`. Rows therefore sort as
their n-grams do in a trie. No row starts at `</s>`, and one that starts at `<s>` has 0 to its left.
"""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.kernels.compiled import inline_kernel
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.memory.disk_arrays import release
from corpora.tokens import Ids, Offsets, TokenText

Rows = NDArray[np.uint64]
Words = NDArray[np.uint64]


class Packing:
    """The layout of a row. The left unit has the last bits of the last word."""

    def __init__(self, vocabulary_size: int, order: int):
        self.order = order
        self.bits = (vocabulary_size + 1).bit_length()
        """The width of a unit. None has all these bits set."""
        self.width = -(-(order + 1) * self.bits // 64)
        self.dtype: np.dtype[Any] = np.dtype((np.uint64, (self.width,)))

    def mask(self, units: int) -> Words:
        """The bits of the first few units."""
        bits = [min(max(units * self.bits - 64 * word, 0), 64) for word in range(self.width)]
        return np.array([2**64 - 2 ** (64 - count) for count in bits], np.uint64)


@dataclass(frozen=True, eq=False)
class TextWindows:
    """The rows of a text, which are made when they are read."""

    text: TokenText
    packing: Packing

    def __len__(self) -> int:
        return self.text.predicted_tokens

    def __getitem__(self, span: slice) -> Rows:
        start, stop, _ = span.indices(len(self))
        ids, offsets, packing = self.text.ids, self.text.offsets, self.packing
        # Rows are made backwards, each from the next, so the last few are not yet whole.
        end = min(stop + packing.order, len(self))
        rows = np.empty(end - start, packing.dtype)
        sentence = bisect_right(range(len(offsets)), end - 1, key=lambda at: offsets[at] + at) - 1
        window, mask = np.zeros(packing.width, np.uint64), packing.mask(packing.order)
        _pack(ids, offsets, sentence, end - 2 - sentence, packing.bits, mask, window, rows)
        release(ids, offsets)
        return rows[: stop - start]


@lean_kernel
def _pack(
    ids: Ids,
    offsets: Offsets,
    sentence: int,
    at: int,
    bits: int,
    mask: Words,
    window: Words,
    rows: Rows,
) -> None:
    """Fill `rows` from the back. The last starts at `ids[at]`, or at `<s>` just before them."""
    width, unit_bits, other_bits = len(window), np.uint64(bits), np.uint64(64 - bits)
    for row in range(len(rows) - 1, -1, -1):
        if at + 1 == offsets[sentence + 1]:
            for word in range(width):
                window[word] = 0
            window[0] = np.uint64(SENTENCE_END_ID + 1) << other_bits
        place = at - offsets[sentence]
        carry = np.uint64(1 + (ids[at] if place >= 0 else SENTENCE_START_ID))
        for word in range(width):
            carry, window[word] = window[word], carry << other_bits | window[word] >> unit_bits
            rows[row, word] = window[word] & mask[word]
        if place < 0:
            sentence -= 1
        else:
            rows[row, width - 1] |= np.uint64(1 + (ids[at - 1] if place else SENTENCE_START_ID))
            at -= 1


@inline_kernel
def bits_at(rows: Rows, row: int, start: int, count: int) -> int:
    """From 1 to 63 bits of a row."""
    word, shift = np.uint64(start >> 6), np.uint64(start & 63)
    value = rows[np.uint64(row), word] << shift
    if (start & 63) + count > 64:
        value |= rows[np.uint64(row), word + np.uint64(1)] >> (np.uint64(64) - shift)
    return np.int64(value >> np.uint64(64 - count))  # type: ignore[return-value]
