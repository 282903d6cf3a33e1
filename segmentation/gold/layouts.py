"""One line of a gold file, in each of the layouts in which gold is published."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Annotation(NamedTuple):
    """One analysis as the file spells it."""

    morphs: Sequence[str]
    labels: Sequence[str] | None = None
    canonical: Sequence[str] | None = None
    """Only where the file gives the morphemes beside the surface morphs."""


LineParser = Callable[[str], tuple[str, list[Annotation]]]
"""Gives the word and its analyses, or raises `ValueError` with the cause."""

_LABELLED_MORPH = re.compile(r"([^\[\]]*+)((?:\[[^\[\]]*+\])++)")
_LABELLED_ANALYSIS = re.compile(f"(?:{_LABELLED_MORPH.pattern})++")
_UNESCAPED_COLON = re.compile(r"(?<!\\):")


def layout_of(lines: Sequence[str]) -> LineParser:
    """The parser for a file with these lines."""
    if any(" | " in line for line in lines):
        return _nchlt
    if any(" @@" in line for line in lines):
        return _sigmorphon
    if any(_LABELLED_ANALYSIS.fullmatch(cell) for line in lines for cell in line.split()[1:2]):
        return _labelled
    if all(re.fullmatch(r"[^\t]+\t[^\t]+\t[01]{3}", line) for line in lines):
        return _sigmorphon
    return _morpho_challenge


def _nchlt(line: str) -> tuple[str, list[Annotation]]:
    columns = [column.strip() for column in line.split(" | ")]
    if len(columns) != 4:
        raise ValueError("expected `word | surface | labelled surface | labelled canonical`")
    word, surface, labelled, canonical = columns
    spelled, labels = _labelled_morphs(labelled)
    # The labelled column may add unspoken letters, as in `(i)v`; the plain one loses hyphens.
    morphs = spelled if "-" in word else surface.split("-")
    if len(morphs) != len(labels):
        raise ValueError(f"{len(morphs)} morphs have {len(labels)} labels; give each morph one")
    return word, [Annotation(morphs, labels, _labelled_morphs(canonical)[0])]


def _labelled(line: str) -> tuple[str, list[Annotation]]:
    columns = line.split("\t") if "\t" in line else line.split()
    if len(columns) < 2:
        raise ValueError("expected a word, a tab and `morph[label]morph[label]`")
    morphs, labels = _labelled_morphs(columns[1].strip().replace("]-", "]"))
    return columns[0].strip(), [Annotation(morphs, labels)]


def _labelled_morphs(analysis: str) -> tuple[list[str], list[str]]:
    if not _LABELLED_ANALYSIS.fullmatch(analysis):
        raise ValueError(f"expected `morph[label]morph[label]`, not {analysis!r:.60}")
    pairs = _LABELLED_MORPH.findall(analysis)
    return [morph for morph, _ in pairs], [tags[1:-1].replace("][", "+") for _, tags in pairs]


def _sigmorphon(line: str) -> tuple[str, list[Annotation]]:
    columns = line.split("\t")
    if len(columns) not in (2, 3):
        raise ValueError("expected a word, a tab and `morph @@morph`")
    return columns[0].strip(), [Annotation(columns[1].replace(" @@", " ").split())]


def _morpho_challenge(line: str) -> tuple[str, list[Annotation]]:
    columns = line.split("\t") if "\t" in line else line.split(maxsplit=1)
    if len(columns) != 2:
        raise ValueError("expected a word, a tab and its morphs with spaces between them")
    word = columns[0].strip()
    analyses = [_colon_morphs(word, analysis.split()) for analysis in columns[1].split(", ")]
    for morphs, _, _ in analyses:
        if "".join(morphs).lower() != word.lower():
            raise ValueError(
                f"the morphs do not spell {word!r:.60}; give its pieces, or write underlying "
                "morphemes as `attain @@able @@ity`"
            )
    return word, analyses


def _colon_morphs(word: str, items: list[str]) -> Annotation:
    parts = [_UNESCAPED_COLON.split(item, maxsplit=1) for item in items]
    if "".join(items) == word or any(len(part) == 1 for part in parts):
        return Annotation([item.replace("\\:", ":") for item in items])
    morphs = ["" if morph == "~" else morph.replace("\\:", ":") for morph, _ in parts]
    return Annotation(morphs, [label for _, label in parts])
