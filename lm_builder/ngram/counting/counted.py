"""The counts of a text, as smoothing needs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corpora.tokens import Offsets, TokenText
from lm_builder.ngram.counting.shelves import Shelf, Shelves
from lm_builder.ngram.counting.windows import Packing

TALLIED_COUNTS = 4
"""Discounts follow from the numbers of n-grams with the counts 1 to this."""
_OWN_SHELVES = 2


class CountedOrder(NamedTuple):
    """The n-grams of one order that pruning keeps, in trie order."""

    tokens: Shelf
    counts: Shelf
    """The number of distinct units before each. After `<s>` and on top, its raw count."""
    left_sizes: Shelf
    """How many `lefts` each has. Empty on the top order."""
    lefts: Shelf
    """The units that, put before an n-gram, make a kept n-gram of the next order."""
    family_sizes: Shelf
    """For each kept n-gram of the order below, how many of these extend it."""
    pruned_counts: Shelf
    """For each of those, the `counts` of its pruned extensions together. Empty with no pruning."""
    tallies: Shelf
    """From each part, how many n-grams, pruned or not, have each of the tallied counts."""


@dataclass(frozen=True)
class Counting:
    """What is counted."""

    vocabulary_size: int
    positions: int
    thresholds: tuple[int, ...]
    """For each order, the raw count that an n-gram must exceed to be kept."""

    @classmethod
    def of(cls, text: TokenText, order: int, prune: Sequence[int]) -> "Counting":
        """`prune` has one count an order, and the last repeats."""
        positions = text.predicted_tokens
        thresholds = [min(count, positions) for count in prune] or [0]
        thresholds += thresholds[-1:] * order
        return cls(len(text.vocabulary), positions, tuple(thresholds[:order]))

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return len(self.thresholds)

    @property
    def packing(self) -> Packing:
        """The layout of the text's rows."""
        return Packing(self.vocabulary_size, self.order)

    @property
    def dtypes(self) -> list[np.dtype[Any]]:
        """The narrowest type for each shelf: those of `Counts`, then each `CountedOrder`."""
        unit, count = np.min_scalar_type(self.vocabulary_size), np.min_scalar_type(self.positions)
        an_order = [unit, count, unit, unit, unit, count, count]
        return [unit] * _OWN_SHELVES + an_order * (self.order - 1)


class Counts:
    """The orders from 2 up, from parts that each hold all rows of a range of bigrams.

    The bigrams of one unit may lie in several parts, so the families of order 2 are those of
    `first_units`, where a unit can stand more than once.
    """

    def __init__(self, parts: Sequence[Shelves]):
        self._parts = parts
        self.first_units = self._shelf(0)
        self.second_units = self._shelf(1)
        """The last unit of each bigram, pruned or not."""

    def of_order(self, length: int) -> CountedOrder:
        """The n-grams of this length."""
        fields = len(CountedOrder._fields)
        first = _OWN_SHELVES + (length - 2) * fields
        return CountedOrder(*map(self._shelf, range(first, first + fields)))

    def _shelf(self, number: int) -> Shelf:
        return Shelf.joined(part[number] for part in self._parts)


def count_of_counts(counted: CountedOrder) -> Offsets:
    """How many n-grams have each of the tallied counts."""
    tallies: Offsets = counted.tallies[:].reshape(-1, TALLIED_COUNTS).sum(axis=0, dtype=np.int64)
    return tallies
