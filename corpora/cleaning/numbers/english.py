"""English numbers: `21st`, `the 1990s`, `May 5`, `$3.50`."""

import re

from corpora.cleaning.numbers.cldr import UNITS
from corpora.cleaning.numbers.speller import NumberSpeller, Spoken
from corpora.cleaning.numbers.written import Number


class English(NumberSpeller):
    """Reads a number from 1100 to 2100 as a year, unless it counts a plural."""

    scales = r"thousand|[mb]illion|trillion"
    range_word = "to"
    corrections = {r"\b(?:US|British) ": "", "-": " "}  # noqa: RUF012

    def say(self, number: Number) -> Spoken | None:
        is_day = number.whole <= 31 and number.before in self.cldr.months and not number.ending
        if number.is_count and (is_day or number.ending in ("st", "nd", "rd", "th")):
            return Spoken(self.cldr.spell(number.whole, "ordinal"))
        numeral, phrase = self.base_form(number)
        if number.could_be_year and not re.search(r"\w{2}[^aisu]s$|^people$", number.after):
            numeral = self.cldr.spell(number.whole, "numbering-year")
        if number.unit == UNITS["$"] and len(number.decimals) == 2 and not number.scale:
            cents = int(number.decimals)
            numeral, phrase = self.base_form(Number(number.whole, unit=number.unit))
            phrase += f" {self.cldr.spell(cents)} cent{'s' * (cents > 1)}" if cents else ""
        if number.ending == "s" and number.is_count and number.whole % 10 == 0:
            return Spoken(re.sub("y$", "ie", numeral) + "s")
        if number.ending and number.link != "-":
            return None
        return Spoken(numeral, f"{phrase} {number.ending}".strip())
