"""Finding the numbers in a sentence, with what stands around them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

LETTERS = r"[^\W\d_]"
_SPACE = r"[ \xa0\u202f\u2009]"
_ROMAN = r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})(?!\w)"
_DIGITS = (
    rf"(?>\d{{4}}-\d\d-\d\d(?!\d)|\d{{4}}\. \d\d\. \d\d(?!\d)"
    rf"|\d{{1,3}}(?:{_SPACE}\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,:/]\d+)*)"
)
_WORD_BEFORE = re.compile(rf"({LETTERS}+)\.?{_SPACE}+$")
_WORD_AFTER = re.compile(rf"{_SPACE}+({LETTERS}+)")
_LONGEST_NEIGHBOUR = 30
_ROMAN_VALUES = {
    tens + ones: 10 * len(tens) + value
    for tens in ("", "X", "XX", "XXX")
    for value, ones in enumerate(["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"])
}
_MOST_DIGITS = 12
_MOST_UNGROUPED_DIGITS = 6
"""More, unless they are round, are a code or a telephone number."""


class Number(NamedTuple):
    """One amount as it is written. The fields that are absent are empty."""

    whole: int
    decimals: str = ""
    roman: bool = False
    dot: bool = False
    """Whether a full stop follows, which may mark an ordinal."""
    scale: str = ""
    """A word such as `million`."""
    unit: str = ""
    """ICU's name for the unit or currency."""
    ending: str = ""
    """The letters after a hyphen, a colon or an apostrophe."""
    link: str = ""
    """The mark before the ending."""
    before: str = ""
    """The word before, unless punctuation parts them."""
    after: str = ""

    @property
    def value(self) -> float:
        """The amount without its scale."""
        return float(f"{self.whole}.{self.decimals}") if self.decimals else self.whole

    @property
    def is_count(self) -> bool:
        """Whether it is a whole number with no scale or unit."""
        return not (self.decimals or self.scale or self.unit)

    @property
    def could_be_year(self) -> bool:
        """Whether its size and form allow a year."""
        return self.is_count and 1000 <= self.whole <= 2100


def number_pattern(units: Iterable[str], scales: str, roman: bool) -> re.Pattern[str]:
    """Matches a number or a range with its sign, unit and ending, but no part of a code."""
    amount = f"(?:{_DIGITS}|{_ROMAN})" if roman else _DIGITS
    symbols = "|".join(map(re.escape, sorted(units, key=len, reverse=True)))
    return re.compile(
        rf"(?=[\d\-−$€£₺₽₹%{'IVX' * roman}])(?<![\w/])(?<!\d[.,:\-–])"
        rf"(?P<minus>(?<![^\s(])(?<!\d\s)(?<!^)[-−](?=\d))?"
        rf"(?:(?P<leading_unit>[$€£₺₽₹%]){_SPACE}?(?=\d))?"
        rf"(?P<first>{amount})(?:(?:\.?[-–—]|\.? [-–] (?=\d+(?!\d|\. )))%?(?P<second>{amount}))?+"
        rf"(?:{_SPACE}(?P<scale>{scales})(?!\w))?"
        rf"(?:{_SPACE}?(?P<unit>{symbols})(?![\w/]))?"
        rf"(?:(?P<dot>\.)?(?P<link>[-‐‑–:'’]|(?<=[\d%]))(?P<ending>{LETTERS}++)|(?P<end>\.))?+"
        rf"(?![\w/]|[-–:]\d)"
    )


def neighbours(match: re.Match[str]) -> tuple[str, str]:
    """The words before and after a match."""
    start = match.start()
    before = _WORD_BEFORE.search(match.string, max(0, start - _LONGEST_NEIGHBOUR), start)
    after = _WORD_AFTER.match(match.string, match.end())
    return before[1] if before else "", after[1] if after else ""


@lru_cache(maxsize=1 << 14)
def parse_amount(text: str, decimal_mark: str, has_unit: bool) -> tuple[int, str] | None:
    """The whole part and the decimals; `None` for a code, a version or a section number."""
    if text in _ROMAN_VALUES:
        return _ROMAN_VALUES[text], ""
    other_mark = "." if decimal_mark == "," else ","
    whole, _, decimals = text.partition(decimal_mark)
    first, *groups = re.split(rf"{_SPACE}|\{other_mark}", whole)
    if len(groups) == 1 and len(groups[0]) != 3 and has_unit and not decimals:
        decimals = groups.pop()  # `3.5 mm` is plain even where a comma is due.
    digits = "".join([first, *groups])
    if (
        not (digits + decimals).isdecimal()
        or max(len(digits), 2 * len(decimals)) > _MOST_DIGITS
        or (len(digits) > 1 and int(digits[0]) == 0)
        or (groups and (len(first) > 3 or any(len(group) != 3 for group in groups)))
        or (len(first) > _MOST_UNGROUPED_DIGITS and int(first) % 1000 and not has_unit)
    ):
        return None
    return int(digits), decimals


def parse_date(text: str, dot: bool) -> tuple[int, int, int | None] | None:
    """Day, month and year of `2004-10-26`, `2004.10.26`, `26.10.2004` or `26.10.`."""
    if found := re.fullmatch(r"(\d{4})(?:\. ?|-)(\d\d?)(?:\. ?|-)(\d\d?)", text):
        year, month, day = found.groups()
    elif found := re.fullmatch(r"(\d\d?)\.(\d\d?)(?:\.([12]\d{3}))?", text):
        day, month, year = found.groups()
    else:
        return None
    if not (1 <= int(day) <= 31 and 1 <= int(month) <= 12 and (year or dot)):
        return None
    return int(day), int(month), int(year) if year else None


def parse_time(text: str, after_clock_word: bool) -> tuple[int, int] | None:
    """Hours and minutes of `12:30`, or of `12.30` after a word such as `klo`."""
    found = re.fullmatch(r"([01]?\d|2[0-4])([:.])([0-5]\d)", text)
    if found is None or (found[2] == "." and not after_clock_word):
        return None
    return int(found[1]), int(found[3])
