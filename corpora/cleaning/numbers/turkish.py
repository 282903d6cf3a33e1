"""Turkish numbers: `1990'da`, `%25'i`, `19. yüzyıl`, `1.250,50 TL`."""

import re

from corpora.cleaning.numbers.cldr import NUMERAL, UNITS
from corpora.cleaning.numbers.speller import NumberSpeller, Spoken
from corpora.cleaning.numbers.written import Number

_ORDINAL_ENDING = re.compile(r"[ıiuü]?nc[ıiuü](.*)")
_HIGH_AFTER = dict(zip("aıouâeiöü", "ııuuıiiüü", strict=True))
_LOW_AFTER = dict(zip("aıouâeiöü", "aaaaaeeee", strict=True))


class Turkish(NumberSpeller):
    """A sentence ends in its verb, so a small number before a full stop is an ordinal."""

    units = {**UNITS, "km/sa": UNITS["km/h"], "gr": UNITS["g"], "lt": UNITS["l"]}  # noqa: RUF012
    scales = r"bin|milyon|milyar|trilyon"
    reads_roman = True
    ordinal_before_name = re.compile(r"(?<![\w.,])(?:\d{1,3}|[IVX]+)\.$")
    clock_words = ("saat",)
    corrections = {  # noqa: RUF012
        "Türk lirası": "lira",
        "ABD doları": "dolar",
        "İngiliz sterlini": "sterlin",
        "Rus rublesi": "ruble",
        "/saat": " saat",
    }

    def say(self, number: Number) -> Spoken | None:
        ordinal_ending = _ORDINAL_ENDING.fullmatch(number.ending)
        if number.is_count and ordinal_ending:
            return Spoken(self.cldr.spell(number.whole, "ordinal") + ordinal_ending[1])
        if number.ending and not number.link:
            return None
        if number.is_count and number.dot and number.after and number.whole < 1000:
            if number.roman and number.whole in (5, 10) and not number.after.islower():
                return None
            return Spoken(self.cldr.spell(number.whole, "ordinal"))
        if number.roman:
            return None
        numeral, phrase = self.base_form(number)
        if number.unit == UNITS["TL"] and len(number.decimals) == 2 and not number.scale:
            numeral, kurus = self.cldr.spell(number.whole), int(number.decimals)
            phrase += f" {self.cldr.spell(kurus)} kuruş" if kurus else ""
        if phrase.endswith(NUMERAL):
            return Spoken(_attach(numeral, number), phrase)
        return Spoken(numeral, _attach(phrase, number))

    def say_decimals(self, digits: str) -> str:
        zeros = len(digits) - len(str(int(digits)))
        return " ".join(["virgül", *["sıfır"] * zeros, self.cldr.spell(int(digits))])

    def say_date(self, day: int, month: int, year: int | None, context: Number) -> str | None:
        if year is None:
            return None
        date = f"{self.cldr.spell(day)} {self.cldr.months[month - 1]} {self.cldr.spell(year)}"
        return _attach(date, context)

    def say_time(self, hours: int, minutes: int, context: Number) -> str | None:
        time = super().say_time(hours, minutes, Number(0))
        return time and _attach(time, context)


def _attach(words: str, number: Number) -> str:
    """Add the ending. Its vowels follow the symbol's reading (`TL'ye`), so they are made anew."""
    if not number.ending or number.link not in "'’":
        return f"{words} {number.ending}".strip()
    ending = number.ending
    if words.endswith("dört") and ending[0] in _HIGH_AFTER:
        words = words[:-1] + "d"
    if not number.unit or number.unit == UNITS["%"]:
        return words + ending
    if words[-1] not in _HIGH_AFTER:
        ending = re.sub(r"^[yns](?=[aeıiuü])", "", ending)
        ending = re.sub(r"^d", "t", ending) if words[-1] in "çfhkpsşt" else ending
    for letter in ending:
        last_vowel = next(vowel for vowel in reversed(words) if vowel in _HIGH_AFTER)
        harmony = _LOW_AFTER if letter in "ae" else _HIGH_AFTER
        words += harmony[last_vowel] if letter in "aeıiuü" else letter
    return words
