"""Hungarian numbers: `1990-ben`, `május 5-én`, `3,5%-os`, `XIX. század`."""

import re

from corpora.cleaning.numbers.speller import NumberSpeller, Spoken
from corpora.cleaning.numbers.written import Number

_FRACTIONS = ("tized", "század", "ezred", "tízezred", "százezred", "milliomod")
_LAST_HYPHENLESS = 2000
_ORDINAL_ENDING = re.compile(r"(?:[aeoö]?d)?ik(.*)")
_DAY_ENDING = re.compile(r"j?(?:[áé](?:n|t|ig|r[ae]|t[óő]l|v[ae]l|r[óő]l|h[eo]z|n[ae]k)|[ae]?i)")
_VOWEL_ENDING = re.compile(r"[aeoö](?:[tsnk]|s\w+|t[óő]l)")
_STEMS_BEFORE_VOWEL = {"három": "hárm", "hét": "het", "ezer": "ezr", "kettő": "kett"}
_LONG = {"a": "á", "e": "é"}


class Hungarian(NumberSpeller):
    """Follows the Academy's spelling: one word up to 2,000, then a hyphen after each thousand."""

    scales = r"ezer|millió|milliárd"
    reads_roman = True
    ordinal_before_name = re.compile(r"\b(?:[Aa]z? \d{1,3}|[IVX]+)\.$")
    corrections = {  # noqa: RUF012
        r"kettő(?=ezer|ezred|milli)": "két",
        r"USA-|(?:magyar|török|angol|orosz) ": "",
        r"Celsius-fok": "Celsius fok",
    }

    def say(self, number: Number) -> Spoken | None:
        if number.roman and not _is_plain_roman(number):
            return None
        if number.ending and not number.link and not number.unit:
            return None
        if number.is_count:
            if self._is_day(number):
                return Spoken(_day(self._ordinal(number.whole), number.ending))
            if ordinal_ending := _ORDINAL_ENDING.fullmatch(number.ending):
                return Spoken(self._ordinal(number.whole) + ordinal_ending[1])
            if number.roman or _is_ordinal(number):
                ordinal = self._ordinal(number.whole)
                return Spoken(_attach(ordinal, number.ending)) if number.whole < 10**6 else None
        if len(number.decimals) > len(_FRACTIONS):
            return None
        numeral, phrase = self.base_form(number)
        numeral = self._hyphenate(numeral, number.whole)
        if number.scale or number.unit:
            return Spoken(_before_noun(numeral), _attach(phrase, number.ending))
        if number.ending:
            return Spoken(_attach(numeral, number.ending))
        counts_a_noun = number.after.islower() and not (number.dot or number.could_be_year)
        is_joined = number.after in ("és", "vagy", "meg")
        return Spoken(_before_noun(numeral) if counts_a_noun and not is_joined else numeral)

    def say_decimals(self, digits: str) -> str:
        fraction = _FRACTIONS[min(len(digits), len(_FRACTIONS)) - 1]
        return f"egész {_before_noun(self.cldr.spell(int(digits)))} {fraction}"

    def say_date(self, day: int, month: int, year: int | None, context: Number) -> str | None:
        if year is None:
            return None
        spoken_year = self._hyphenate(self.cldr.spell(year), year)
        spoken_day = _day(self._ordinal(day), context.ending)
        return f"{spoken_year} {self.cldr.months[month - 1]} {spoken_day}"

    def say_time(self, hours: int, minutes: int, context: Number) -> str | None:
        time = super().say_time(hours, minutes, context._replace(ending=""))
        return time and _attach(time, context.ending)

    def _is_day(self, number: Number) -> bool:
        if number.roman or not 1 <= number.whole <= 31:
            return False
        after_month = number.before.lower() in self.cldr.months
        return after_month or bool(_DAY_ENDING.fullmatch(number.ending))

    def _ordinal(self, whole: int) -> str:
        return self._hyphenate(self.cldr.spell(whole, "ordinal"), whole) if whole else "nulladik"

    def _hyphenate(self, numeral: str, whole: int) -> str:
        if whole <= _LAST_HYPHENLESS:
            return numeral
        return re.sub(r"(ezer|millió|milliárd)(?=\w)", r"\1-", numeral)


def _is_plain_roman(number: Number) -> bool:
    """`V. Kovács` may be an initial, but `V. kerület` and `II. Rákóczi` are not."""
    if _ORDINAL_ENDING.fullmatch(number.ending):
        return True
    if number.whole in (5, 10) and not number.after.islower():
        return False
    return number.dot and (number.whole > 1 or bool(number.after))


def _is_ordinal(number: Number) -> bool:
    if not number.dot:
        return False
    if number.whole >= 1000:
        return number.after in ("év", "évi", "évben", "évre", "évtől", "évet")
    return bool(number.after.islower() or number.ending or number.before.lower() in ("a", "az"))


def _before_noun(numeral: str) -> str:
    return re.sub(r"kettő$", "két", numeral)


def _day(ordinal: str, ending: str) -> str:
    """`ötödike`, with an ending that may be written with or without the possessive vowel."""
    last_vowel = re.findall(r"[aáeéoóöőuúüű]", ordinal)[-1]
    day = "elseje" if ordinal == "első" else ordinal + ("a" if last_vowel in "ao" else "e")
    ending = re.sub(r"^j?[aáeé]", "", ending)
    return day + ending if ending == "i" else _attach(day, ending)


def _attach(word: str, ending: str) -> str:
    """Join an ending to a word, with the changes that it causes in the stem."""
    if not ending:
        return word
    if not ending.islower():
        return f"{word} {ending}"
    if _VOWEL_ENDING.fullmatch(ending):
        for full, stem in _STEMS_BEFORE_VOWEL.items():
            if word.endswith(full):
                return word.removesuffix(full) + stem + ending
    if word.endswith("kettő") and re.match(r"sz[eö]r|\w{5}", ending):
        return _before_noun(word) + ending
    if word[-1] in _LONG and not ending.startswith("kor"):
        return word[:-1] + _LONG[word[-1]] + ending.removeprefix(_LONG[word[-1]])
    # A doubled digraph repeats only its first letter, and no letter stands three times.
    if word.endswith(("gy", "sz")) and ending.startswith(word[-2:]):
        return word[:-1] + ending
    return word + ending[1:] if word.endswith(2 * ending[0]) else word + ending
