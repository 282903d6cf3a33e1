"""Telling from units how they are marked, since an ARPA file does not say."""

from collections import Counter
from collections.abc import Sequence, Set
from pathlib import Path

import regex

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import TokenText
from segmentation.units.marking import WORD_START, WORD_TAG, Marking

# A marker touches a letter, which sets it apart from the signs in `c++` and `+36`.
_MARKER = r"(?:\+|@@|##|[[\p{S}_*]--[+<>]]{1,8})"
_LEADING = regex.compile(rf"({_MARKER})[\p{{L}}\p{{M}}]", regex.V1)
_TRAILING = regex.compile(rf"(?r)[\p{{L}}\p{{M}}]({_MARKER})", regex.V1)
_LEAST_MARKED_SHARE = 0.02
_FEW_UNKNOWN = 0.1
"""A short text may show no marks; with so few unknown units it fits the model all the same."""


def infer_marking(units: Sequence[str]) -> Marking | None:
    """The marking that the units show, or `None` if they look like whole words."""
    if WORD_TAG in units:
        return Marking("tag")
    units = [unit for unit in units if unit not in RESERVED]
    leading = _commonest([found[1] for found in map(_LEADING.match, units) if found], len(units))
    trailing = _commonest([found[1] for found in map(_TRAILING.match, units) if found], len(units))
    if leading == WORD_START or WORD_START in units:
        return Marking("sentencepiece")
    if leading:
        return Marking("both" if trailing == leading else "left", leading)
    return Marking("right", trailing) if trailing else None


def describe_marking(marking: Marking | None) -> str:
    """The marking in words. Markings that write the same units have the same description."""
    if marking is None:
        return "no marks"
    has_marker = marking.style in ("left", "right", "both")
    return f"{marking.style} marking" + (f" with {marking.marker}" if has_marker else "")


def check_marked_alike(text: TokenText, known: Set[str], path: Path) -> None:
    """Refuse raw text or another marking than the known units have: figures would be wrong."""
    unknown = sum(count for unit, count in text.type_counts().items() if unit not in known)
    if unknown > _FEW_UNKNOWN * len(text.ids):
        found = describe_marking(infer_marking(text.vocabulary))
        wanted = describe_marking(infer_marking(sorted(known)))
        if found != wanted:
            raise InputError(
                f"has {found}, but the model has {wanted}; cut it with `lm-builder segment` first",
                path,
            )
    if unknown:
        log.info(f"{unknown / len(text.ids):.2%} of the units in {path} are unknown.")


def _commonest(markers: list[str], units: int) -> str | None:
    common = Counter(markers).most_common(1)
    return common[0][0] if common and common[0][1] >= _LEAST_MARKED_SHARE * units else None
