"""The words for numbers, units and months, from Unicode's CLDR through ICU."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property, lru_cache

from icu4py.messageformat import MessageFormat

NUMERAL = "{}"
"""Where the numeral stands in a phrase such as `{} kilometres`."""

UNITS = {
    "%": "unit/percent", "‰": "unit/permille", "°C": "unit/celsius", "°": "unit/degree",
    "km": "unit/kilometer", "m": "unit/meter", "cm": "unit/centimeter", "mm": "unit/millimeter",
    "km²": "unit/square-kilometer", "km2": "unit/square-kilometer", "m²": "unit/square-meter",
    "m2": "unit/square-meter", "m³": "unit/cubic-meter", "m3": "unit/cubic-meter",
    "km/h": "unit/kilometer-per-hour", "kg": "unit/kilogram", "g": "unit/gram",
    "mg": "unit/milligram", "l": "unit/liter", "dl": "unit/deciliter", "ml": "unit/milliliter",
    "kW": "unit/kilowatt", "MW": "unit/megawatt", "kWh": "unit/kilowatt-hour", "Hz": "unit/hertz",
    "kHz": "unit/kilohertz", "MHz": "unit/megahertz", "GHz": "unit/gigahertz",
    "MB": "unit/megabyte", "GB": "unit/gigabyte", "℃": "unit/celsius", "㎡": "unit/square-meter",
    "€": "currency/EUR", "EUR": "currency/EUR", "$": "currency/USD", "USD": "currency/USD",
    "£": "currency/GBP", "GBP": "currency/GBP", "₽": "currency/RUB", "RUB": "currency/RUB",
    "₺": "currency/TRY", "TL": "currency/TRY", "Ft": "currency/HUF", "HUF": "currency/HUF",
    "CHF": "currency/CHF", "Kč": "currency/CZK", "zł": "currency/PLN", "₹": "currency/INR",
}  # fmt: skip
"""ICU's name for each symbol."""

_REMEMBERED = 1 << 14
_DIGITS = re.compile(r"[^\w\s]?\d(?:[\d\s.,'’]*\d)?")


class Cldr:
    """One language's data. `corrections` maps patterns in ICU's output to what people say.

    For a language without rules, ICU silently uses the machine's, so callers must know theirs.
    """

    def __init__(self, language: str, corrections: Mapping[str, str]):
        self._language = language
        self._corrections = [(re.compile(wrong), right) for wrong, right in corrections.items()]
        self._formats: dict[str, MessageFormat] = {}
        self._format = lru_cache(_REMEMBERED)(self._ask_icu)

    def spell(self, number: int, rules: str = "numbering") -> str:
        """A whole number in words, by the rule set `spellout-{rules}`."""
        return self._format(f"spellout,%spellout-{rules}", number)

    def unit_phrase(self, unit: str, count: float) -> str:
        """The unit in the form that this count asks for, around `NUMERAL`."""
        precision = "precision-integer" if count == int(count) else ".0#####"
        phrase = self._format(f"number,::{unit} unit-width-full-name {precision}", count)
        return _DIGITS.sub(NUMERAL, phrase, count=1)

    @cached_property
    def months(self) -> list[str]:
        """The months as they stand in a date, from January."""
        return [self._format("date,MMMM", datetime(2001, month, 15)) for month in range(1, 13)]

    @cached_property
    def decimal_mark(self) -> str:
        """A comma or a point."""
        return "," if "," in self._format("number", 1.5) else "."

    @cached_property
    def decimal_word(self) -> str:
        """What is said for the decimal mark."""
        spoken = self._format("spellout,%spellout-numbering", 7.5)
        return spoken.removeprefix(self.spell(7)).removesuffix(self.spell(5)).strip()

    def _ask_icu(self, style: str, value: float | datetime) -> str:
        if style not in self._formats:
            self._formats[style] = MessageFormat(f"{{n,{style}}}", self._language)
        text = self._formats[style].format({"n": value}).replace("\xad", "")
        for wrong, right in self._corrections:
            text = wrong.sub(right, text)
        return text
