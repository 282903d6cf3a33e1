"""Reading a number aloud: what all languages share, and the rules for those with no own class."""

import re
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from corpora.cleaning.numbers.cldr import NUMERAL, UNITS, Cldr
from corpora.cleaning.numbers.written import (
    Number,
    neighbours,
    number_pattern,
    parse_amount,
    parse_date,
    parse_time,
)

_ORDINAL_REACH = 12


class Spoken(NamedTuple):
    """A numeral, and the phrase around it, which the two ends of a range share."""

    numeral: str
    phrase: str = NUMERAL

    def __str__(self) -> str:
        return self.phrase.replace(NUMERAL, self.numeral)


class NumberSpeller:
    """Reads cardinals, decimals and units in their base form. Ordinals and endings are unsure."""

    units: ClassVar[Mapping[str, str]] = UNITS
    scales: ClassVar[str] = r"[MmBb]il+[ij]+[oóôa]\w*"
    reads_roman: ClassVar[bool] = False
    range_word: ClassVar[str] = ""
    range_shares_ending: ClassVar[bool] = False
    ordinal_before_name: ClassVar[re.Pattern[str] | None] = None
    """Matches the end of a text whose last dot is an ordinal's even if a capital follows."""
    clock_words: ClassVar[tuple[str, ...]] = ()
    corrections: ClassVar[Mapping[str, str]] = {}

    def __init__(self, language: str, corrections: Mapping[str, str] | None = None):
        self.cldr = Cldr(language, corrections or self.corrections)
        self.pattern = number_pattern(self.units, self.scales, self.reads_roman)

    def read(self, match: re.Match[str], guess: bool = False) -> str | None:
        """The words for a match of `pattern`, or `None` if its form is unsure.

        With `guess`, an amount whose case or gender is unsure is read in its base form.
        """
        before, after = neighbours(match)
        first = match["first"]
        context = Number(
            whole=0,
            roman=first.isalpha(),
            dot=bool(match["dot"] or match["end"]),
            scale=match["scale"] or "",
            unit=self.units.get(match["leading_unit"] or match["unit"] or "", ""),
            ending=match["ending"] or "",
            link=match["link"] or "",
            before=before,
            after=after,
        )
        words = self._read_amounts(match, context, guess)
        if words is None and context.is_count and not match["second"]:
            words = self._read_date_or_time(first, context)
        if words is None:
            # A lone I, V or X is far more often a letter.
            return match[0] if context.roman and len(first) == 1 and not match["second"] else None
        if match["minus"]:
            words = f"{self.cldr.spell(-7).removesuffix(self.cldr.spell(7)).strip()} {words}"
        goes_on = after.islower() or (after and self.ends_in_ordinal(match.string, match.end()))
        return f"{words}." if match["end"] and not goes_on else words

    def ends_in_ordinal(self, text: str, end: int) -> bool:
        """Whether the dot before `end` ends no sentence, whatever follows it."""
        pattern = self.ordinal_before_name
        return bool(pattern and pattern.search(text, max(0, end - _ORDINAL_REACH), end))

    def say(self, number: Number) -> Spoken | None:
        """One amount in its context."""
        if number.ending or (number.dot and number.is_count and number.after.islower()):
            return None
        # Before a noun, "one" has a gender in most of these languages.
        is_article = number.value == 1 and (number.unit or number.scale or number.after)
        return None if is_article else self.base_form(number)

    def base_form(self, number: Number) -> Spoken:
        """The amount as it is read on its own."""
        numeral = self.cldr.spell(number.whole)
        if number.decimals:
            numeral = f"{numeral} {self.say_decimals(number.decimals)}"
        return Spoken(numeral, self.phrase(number))

    def say_decimals(self, digits: str) -> str:
        """The decimal mark and what follows it."""
        return " ".join([self.cldr.decimal_word, *map(self.cldr.spell, map(int, digits))])

    def say_date(self, day: int, month: int, year: int | None, context: Number) -> str | None:
        """A date that is written in figures."""
        return None

    def say_time(self, hours: int, minutes: int, context: Number) -> str | None:
        """A time of day, as a digital clock is read."""
        if context.ending:
            return None
        parts = [hours, 0, minutes] if 0 < minutes < 10 else [hours, minutes][: 1 + bool(minutes)]
        return " ".join(map(self.cldr.spell, parts))

    def phrase(self, number: Number) -> str:
        """The scale and the unit, around `NUMERAL`."""
        scaled = f"{NUMERAL} {number.scale}".strip()
        if not number.unit:
            return scaled
        count = 1000 if number.scale else number.value
        return self.cldr.unit_phrase(number.unit, count).replace(NUMERAL, scaled)

    def _read_amounts(self, match: re.Match[str], context: Number, guess: bool) -> str | None:
        written = [text for text in match.group("first", "second") if text]
        has_unit = bool(context.unit or context.scale)
        spoken, values = [], []
        for place, text in enumerate(written, 1):
            amount = parse_amount(text, self.cldr.decimal_mark, has_unit)
            if amount is None or text.isalpha() != context.roman:
                return None
            number = context._replace(whole=amount[0], decimals=amount[1])
            if place < len(written) and not self.range_shares_ending:
                number = number._replace(ending="", link="")
            said = self.say(number)
            if said is None and guess and not (number.ending or number.roman):
                said = self.base_form(number)
            if said is None:
                return None
            spoken.append(said)
            values.append(number.value)
        # A falling pair is a score or a shortened year, which has no word between.
        between = f" {self.range_word} " if self.range_word and values[0] < values[-1] else " "
        return str(Spoken(between.join(said.numeral for said in spoken), spoken[-1].phrase))

    def _read_date_or_time(self, text: str, context: Number) -> str | None:
        if time := parse_time(text, context.before.lower() in self.clock_words):
            return self.say_time(*time, context)
        date = parse_date(text, context.dot)
        return self.say_date(*date, context) if date else None
