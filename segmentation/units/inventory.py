"""The morphs of a training text, each with the places in a word where it stood."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from corpora.support.files import write_text
from segmentation.segmenter import Cuts
from segmentation.units.marking import WORD_START, Marking

FIRST, LAST, AFTER_LONE_MARK = 1, 2, 4
"""Bits of a place. After SentencePiece's lone `▁`, a morph is first in other markings only."""


@dataclass(frozen=True)
class Inventory:
    """Counts by `(morph, place)`, from which the units of any marking follow."""

    counts: Mapping[tuple[str, int], int]

    @classmethod
    def of_words(
        cls, counts: Mapping[str, int], cuts: Sequence[Cuts], listed: Iterable[str]
    ) -> "Inventory":
        """The morphs of cut words, listed whole words, and every character in every place."""
        places = [defaultdict[str, int](int) for _ in range(AFTER_LONE_MARK + LAST + 1)]
        for (word, count), word_cuts in zip(counts.items(), cuts, strict=True):
            start, place = 0, FIRST
            for end in word_cuts:
                places[place][word[start:end]] += count
                start, place = end, 0 if end else AFTER_LONE_MARK
            places[place | LAST][word[start:]] += count
        for character, place in product(set("".join(counts)), (0, FIRST, LAST, FIRST | LAST)):
            places[place][character] += 0
        for word in listed:
            places[FIRST | LAST][word] += 0
        found = {
            (morph, place): count
            for place, morphs in enumerate(places)
            for morph, count in morphs.items()
        }
        return cls(found)

    @classmethod
    def of_whole_words(cls, words: Iterable[str], counts: Mapping[str, int]) -> "Inventory":
        """Words that are never cut."""
        return cls({(word, FIRST | LAST): counts[word] for word in words})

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
        entries = sorted(self.counts.items())
        write_text(path, "".join(f"{place}\t{n}\t{morph}\n" for (morph, place), n in entries))

    @classmethod
    def load(cls, path: Path) -> "Inventory":
        """Read what `save` wrote."""
        counts = {}
        for number, line in read_lines(path):
            fields = line.split("\t")
            if len(fields) != 3 or not all(
                field.isdecimal() and len(field) < 20 for field in fields[:2]
            ):
                raise InputError(
                    "expected a place, a count and a morph; restore the file", path, number
                )
            counts[fields[2], int(fields[0])] = int(fields[1])
        return cls(counts)
