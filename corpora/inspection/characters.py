"""Counting and naming characters."""

import unicodedata
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LONG_TEXT = 20_000


def code_points(text: str) -> NDArray[np.int32]:
    """One number a character."""
    return np.frombuffer(bytearray(text.encode("utf-32-le", "surrogatepass")), np.int32)


def characters_in(text: str) -> str:
    """A string with the same characters as a text, which is quick to search for one of many."""
    if len(text) < _LONG_TEXT:
        return text
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    is_present = np.zeros(codes.max() + 1, np.bool_)
    is_present[codes.astype(np.intp)] = True
    return "".join(map(chr, np.flatnonzero(is_present).tolist()))


def count_characters(lines: str, copies: NDArray[np.int64]) -> Counter[str]:
    """Count the characters of lines that each end in LF and stand for so many copies."""
    codes = code_points(lines)
    lengths = np.diff(np.flatnonzero(codes == ord("\n")), prepend=-1)
    totals = np.bincount(codes, np.repeat(copies.astype(np.float64), lengths))
    counts = Counter({chr(code): int(totals[code]) for code in np.flatnonzero(totals)})
    del counts["\n"]
    return counts


def describe_character(character: str, count: int) -> dict[str, Any]:
    """A character with its code point, Unicode name and count, for JSON."""
    return {
        "character": character,
        "code": f"U+{ord(character):04X}",
        "name": unicodedata.name(character, "unnamed").lower(),
        "count": count,
    }
