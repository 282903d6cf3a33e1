"""Guessing whether lines start with utterance ids."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

NUMERAL = re.compile(r"[0-9]{1,4}(?:[.:/-][0-9]{1,4})*+[.:)]?(?:-?[^\W\d_]++)*+")
"""Verse and section numbers, dates, and numerals with an ending, as in "1990-ben"."""

_FIRST_FIELD = re.compile(r'"?([^\W_][\w./-]*+)"?([\s,;|]|$)')
_PADDED_NUMBER = re.compile(r"(?<![0-9.])0[0-9]{2}")
_COMPOUND = re.compile(r"\w[-_]\w|[^\W\d]\d")
_DIGITS = re.compile(r"[0-9]+")
_NEARLY_ALL = 0.9
_TOO_MANY_FOR_CHANCE = 5


class Evidence(IntEnum):
    """How sure it is that lines start with ids."""

    NONE = 0
    DOUBTFUL = 1
    """They could as well be words, as `anna-one` or `1990` could."""
    LIKELY = 2
    """Enough in a transcript, but not in a corpus, which may be a numbered list."""
    CLEAR = 3


class IdGuess(NamedTuple):
    """What the starts of some lines show."""

    evidence: Evidence
    separator: str = ""
    """The character after clear ids."""


def guess_ids(lines: Sequence[str]) -> IdGuess:
    """Judge the first lines of a text. They are stripped, and none is blank."""
    if separator := _separator_after_ids(lines):
        return IdGuess(Evidence.CLEAR, separator)
    firsts = [line.split(None, 1)[0] for line in lines]
    if firsts and all(map(_DIGITS.search, firsts)) and len(set(firsts)) == len(firsts):
        if len(firsts) >= _TOO_MANY_FOR_CHANCE or _are_numbered(firsts):
            return IdGuess(Evidence.LIKELY)
        return IdGuess(Evidence.DOUBTFUL if len(firsts) > 1 else Evidence.NONE)
    for ends in (set(firsts), {line.rsplit(None, 1)[-1] for line in lines}):
        if len(ends) > 1 and all(map(_COMPOUND.search, ends)):
            return IdGuess(Evidence.DOUBTFUL)
    return IdGuess(Evidence.NONE)


def _separator_after_ids(lines: Sequence[str]) -> str:
    """What follows the first field, if that is a different id on nearly every line."""
    fields = [found for found in map(_FIRST_FIELD.match, lines) if found and _is_id(found[1])]
    ids = {field[1] for field in fields}
    if len(ids) < 2 or len(ids) < _NEARLY_ALL * len(lines):
        return ""
    # A few words with digits, such as "mp3" and "B12", are ids only if they share a pattern.
    if len(ids) < _TOO_MANY_FOR_CHANCE and len({_DIGITS.sub("0", name) for name in ids}) > 1:
        return ""
    return Counter(field[2] for field in fields).most_common(1)[0][0]


def _is_id(field: str) -> bool:
    if NUMERAL.fullmatch(field):
        return bool(_PADDED_NUMBER.search(field))
    return bool(re.search(r"[0-9_]", field))


def _are_numbered(firsts: list[str]) -> bool:
    """Whether a few tokens are names with a number, or count the lines from 0 or 1."""
    counts = [{str(start + place) for place in range(len(firsts))} for start in (0, 1)]
    return all(map(_is_id, firsts)) or (len(firsts) > 1 and set(firsts) in counts)
