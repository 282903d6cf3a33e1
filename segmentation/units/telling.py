"""Telling from units how they are marked, since an ARPA file or a transcript does not say."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Set
from pathlib import Path
from typing import TYPE_CHECKING

import regex

from corpora.reserved import RESERVED
from corpora.support.errors import InputError, name_of
from corpora.support.progress import log
from segmentation.units.marking import WORD_START, WORD_TAG, Marking

if TYPE_CHECKING:
    from corpora.reading.in_memory import Source
    from corpora.tokens import TokenText

# A marker touches a letter, which sets it apart from the signs in `c++` and `+36`.
_MARKER = r"(?:\+|@@|##|[[\p{S}_*]--[+<>]]{1,8})"
_LEADING = regex.compile(rf"({_MARKER})[\p{{L}}\p{{M}}]", regex.V1)
_TRAILING = regex.compile(rf"(?r)[\p{{L}}\p{{M}}]({_MARKER})", regex.V1)
_LEAST_MARKED_SHARE = 0.02
_FEW_UNKNOWN = 0.1
"""A short text may show no marks; with so few unknown units it fits the model all the same."""
# Words such as `$x` occur; this many marks that a marking leaves over are no accident.
_FEWEST_STRAY_MARKS, _STRAY_MARK_SHARE = 10, 0.05


def infer_marking(units: Collection[str]) -> Marking | None:
    """The marking that distinct units show, or `None` if they look like whole words."""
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


def settle_marking(units: Collection[str], stated: Marking | None, path: Path) -> Marking:
    """The marking of a bare model: what its units show. A stated one must agree with that."""
    shown = infer_marking(units)
    if stated is None:
        log.info(f"Going by its units, {path.name} has {describe_marking(shown)}.")
        return shown or Marking()
    if shown is None or describe_marking(shown) == describe_marking(stated):
        return stated
    if stated == Marking(shown.style):
        return shown  # The style was named and the marker left out.
    raise InputError(
        f"by its units it has {describe_marking(shown)}, not {describe_marking(stated)}; "
        "correct --marking, or leave it out",
        path,
    )


def stray_marks(counts: Mapping[str, int], marking: Marking | None) -> dict[str, int]:
    """The tokens that still show a mark once they are read in `marking`, or as words."""
    texts = {unit: marking.parse(unit).text if marking else unit for unit in counts}
    stray = [
        unit
        for unit, text in texts.items()
        if not text.isalpha() and "%" not in unit and infer_marking([text])
    ]
    if marking and any(text != unit for unit, text in texts.items()):
        # The marking is in use, so what it need not escape, such as `+a` under `tag`, is text.
        stray = [unit for unit in stray if "%" in marking.escape(texts[unit])]
    return {unit: counts[unit] for unit in stray}


def are_too_many(stray: Mapping[str, int], tokens: int) -> bool:
    """Whether so many stray marks mean that a text is marked in another way."""
    number = sum(stray.values())
    return number >= _FEWEST_STRAY_MARKS and number > _STRAY_MARK_SHARE * tokens


def check_marks(units: Iterable[str], marking: Marking | None, path: Path | str) -> None:
    """Refuse tokens that are marked in another way than `marking`; `None` expects words."""
    counts = Counter(units)
    if stray := stray_marks(counts, marking):
        message = (
            f"read as {f'{marking.style} marking' if marking else 'words'}, which leaves a mark "
            f"in {sum(stray.values()):,} of {counts.total():,} tokens, such as "
            f"{next(iter(stray))!r:.40}; name the file's marking with --marking (and --marker)"
        )
        if are_too_many(stray, counts.total()):
            raise InputError(message, path)
        log.warning(f"{name_of(path)}: {message}")


def check_marked_alike(text: "TokenText", known: Set[str], path: "Source") -> None:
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
