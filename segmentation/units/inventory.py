"""The morphs of a training text, each with the places in a word where it stood."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from operator import itemgetter
from pathlib import Path

import numpy as np

from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.tokens import TokenText
from segmentation.units.marking import WORD_START, Marking
from segmentation.units.placed import AFTER_LONE_MARK, FIRST, LAST, morph_and_place
from segmentation.word_types import Counts

_entry = re.compile(r"(\d{1,19})\t(\d{1,19})\t([^\t]*)").fullmatch


@dataclass(frozen=True)
class Inventory:
    """Counts by `(morph, place)`, from which the units of any marking follow."""

    counts: Mapping[tuple[str, int], int]

    @classmethod
    def of_cut_words(cls, blocks: Iterable[TokenText], counts: Counts) -> "Inventory":
        """The placed morphs of words that occur so often, in order of first appearance."""
        totals: dict[str, float] = {}
        for block in blocks:
            own, counts = counts[: len(block)], counts[len(block) :]
            sums = np.bincount(block.ids, np.repeat(own, block.lengths)).tolist()
            for placed, count in zip(block.vocabulary, sums, strict=True):
                if count:
                    totals[placed] = totals.get(placed, 0) + count
        return cls({morph_and_place(placed): int(count) for placed, count in totals.items()})

    @classmethod
    def of_characters(cls, characters: Iterable[str]) -> "Inventory":
        """Each character in every place, so that any word of them can be spelled."""
        return cls(dict.fromkeys(product(set(characters), (0, FIRST, LAST, FIRST | LAST)), 0))

    @classmethod
    def of_whole_words(cls, words: Iterable[str], counts: Mapping[str, int]) -> "Inventory":
        """Words that are never cut."""
        return cls({(word, FIRST | LAST): counts.get(word, 0) for word in words})

    @classmethod
    def of_pieces(cls, pieces: Iterable[str]) -> "Inventory":
        """SentencePiece pieces, in each place where one can stand."""
        found = {}
        for piece in pieces:
            starts = (FIRST,) if piece.startswith(WORD_START) else (0, AFTER_LONE_MARK)
            for start, end in product(starts, (0, LAST)):
                found[piece.removeprefix(WORD_START), start | end] = 0
        return cls(found)

    @property
    def morphs(self) -> set[str]:
        """The unmarked morphs."""
        return {morph for morph, _ in self.counts if morph}

    def completed_by(self, other: "Inventory") -> "Inventory":
        """With the entries of the other that this one lacks."""
        return Inventory({**other.counts, **self.counts})

    def unit_counts(self, marking: Marking) -> Counter[str]:
        """How often each unit of a marking occurs."""
        keeps_lone_mark = marking.style == "sentencepiece"
        first_bits = FIRST if keeps_lone_mark else FIRST | AFTER_LONE_MARK
        units: Counter[str] = Counter()
        for (morph, place), count in self.counts.items():
            if morph or keeps_lone_mark:
                units[marking.unit(morph, bool(place & first_bits), bool(place & LAST))] += count
        return units

    def save(self, path: Path) -> None:
        """Write one `place, count, morph` line for each entry."""
        # Two sorts by a plain key take a third of the time of one by nested tuples.
        keys = sorted(sorted(self.counts, key=itemgetter(1)), key=itemgetter(0))
        write_text(path, "".join([f"{key[1]}\t{self.counts[key]}\t{key[0]}\n" for key in keys]))

    @classmethod
    def load(cls, path: Path) -> "Inventory":
        """Read what `save` wrote."""
        counts = {}
        for number, line in read_lines(path):
            if not (entry := _entry(line)):
                raise InputError(
                    "expected a place, a count and a morph; restore the file", path, number
                )
            counts[entry[3], int(entry[1])] = int(entry[2])
        return cls(counts)
