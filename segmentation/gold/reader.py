"""Reading a gold file of any known layout."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from corpora.normalize import Normalizer
from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from segmentation.gold.alignment import align
from segmentation.gold.layouts import Annotation, layout_of
from segmentation.segmenter import Cuts

MAX_GOLD_CHARACTERS = 200
"""The longest word or analysis. Aligning the two takes time by the square of their length."""
_QUOTED_CELL = re.compile(r'(?<![^\t])"((?:[^"\t]|"")++)"(?![^\t])')


@dataclass(frozen=True, slots=True)
class GoldAnalysis:
    """One way to segment a word."""

    cuts: Cuts
    labels: tuple[str, ...] | None
    """One for each piece, if the file has labels."""
    canonical: tuple[str, ...]
    """The underlying morphemes; the pieces themselves if the file gives no others."""


@dataclass(frozen=True, slots=True)
class GoldWord:
    """One row of a gold file."""

    word: str
    """As a segmenter sees it: case and accents normalised."""
    spelling: str
    """With the file's own case."""
    analyses: tuple[GoldAnalysis, ...]
    """At least one; more where the row lists alternatives."""


def read_gold(path: Source, normalizer: Normalizer) -> list[GoldWord]:
    """Every row of a gold file, repeats included. Its layout is told from its content."""
    lines = [
        (number, unicodedata.normalize("NFC", line) if normalizer.nfc else line)
        for number, raw in read_lines(path)
        if (line := _QUOTED_CELL.sub(_unquoted, raw.rstrip().lstrip(" ")))
        and not line.startswith(("<LINE#", "# "))
    ]
    if not lines:
        raise InputError("is empty; give a word, a tab and its morphs on each line", path)
    parse = layout_of([line for _, line in lines])
    rows: dict[str, GoldWord] = {}
    fold = cache(normalizer.fold)
    for number, line in lines:
        if line not in rows:
            try:
                spelling, annotations = parse(line)
                word = normalizer.fold(spelling)
                analyses = tuple(_analysis(word, each, fold) for each in annotations)
            except ValueError as error:
                raise InputError(str(error), path, number) from error
            rows[line] = GoldWord(word, spelling, analyses)
    return [rows[line] for _, line in lines]


def _unquoted(cell: re.Match[str]) -> str:
    """A cell without the quotes that a spreadsheet put around it."""
    return cell[1].replace('""', '"')


def _analysis(word: str, annotation: Annotation, fold: Callable[[str], str]) -> GoldAnalysis:
    morphs = list(map(fold, annotation.morphs))
    canonical = list(map(fold, annotation.canonical or ())) or morphs
    lengths = len(word), sum(map(len, morphs)), sum(map(len, canonical))
    if not min(lengths):
        raise ValueError("the word or its analysis is empty; fill it in or remove the line")
    if max(lengths) > MAX_GOLD_CHARACTERS:
        raise ValueError(
            f"a word has {max(lengths):,} characters and the limit is {MAX_GOLD_CHARACTERS}; "
            "remove the line"
        )
    cuts, owners = align(word, morphs)
    labels = tuple(annotation.labels[owner] for owner in owners) if annotation.labels else None
    return GoldAnalysis(cuts, labels, tuple(filter(None, canonical)))
