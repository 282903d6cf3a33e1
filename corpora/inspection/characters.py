"""Counting and naming characters."""

import unicodedata
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray


def code_points(text: str) -> NDArray[np.int32]:
    """One number a character."""
    return np.frombuffer(bytearray(text.encode("utf-32-le", "surrogatepass")), np.int32)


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
