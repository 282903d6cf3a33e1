"""Finnish numbers, which take the case of their noun: `5:ssä`, `200 euron`, `3. sijalle`."""

import re

from corpora.cleaning.numbers.cldr import NUMERAL, UNITS
from corpora.cleaning.numbers.speller import NumberSpeller, Spoken
from corpora.cleaning.numbers.written import Number

_NOMINATIVE, _PARTITIVE = "", "-partitive"
_CASE_ENDINGS = {
    _PARTITIVE: r"(?:ai|äi|mi)st[aä]|(?:auta|ausi)ta",
    "-inessive": r"ss[aä]",
    "-elative": r"st[aä]",
    "-adessive": r"ll[aä]",
    "-ablative": r"lt[aä]",
    "-allative": r"lle",
    "-translative": r"ksi",
    "-essive": r"(?<!miljoo)n[aä]",
    "-illative": r"(?:aa|ee|ii|oo|uu|yy|ää|öö|h[aeiouäö])n",
    "-genitive": r"(?<![is])en|(?<=[^n]i)en|(?<=is)en|[aiouyäö]n",
}
"""CLDR's name for each case, and how a noun in it ends. The first that fits counts."""
_CASE_OF_WORD = re.compile("|".join(f"({ending})$" for ending in _CASE_ENDINGS.values()))
_CASES = [_NOMINATIVE, "-genitive", *_CASE_ENDINGS]
_COUNTED_NOUN = re.compile(
    r"(?:neliö|kuutio)?(?:kilo|sentti|milli)?(?:metri|gramma|litra)|euro|dollari|mark[ak]|kruunu"
    r"|pun[nt]a|sent|prosent|miljoon|miljard|vuo[dt]e|kuukau|viik[ok]|päivä|vuorokau|tun[nt]i"
    r"|minuut|sekun|tonni|kilo|astee|hehtaari|henge|henkilö|ihmis|asukkaa|maa[nsl]|kerra|pistee"
    r"|oppilaa|opiskelija|työntekijä|jäsen|kappalee|kierrokse|ottelu|maali|lapse|miehe|naise"
    r"|ääne|sivu|merimaili|paika|yritykse|jäsenvaltio"
)
_LABEL = re.compile(
    r"vuo[dnst]\w*|klo|kello|sivu\w*|numero\w*|nro|koh[dt]\w*|lu[vk]u\w*|kau[dst]\w*|\w+kuu\w*"
    r"|versio\w*|liit[et]\w*|sija\w*"
)
_SCALES = {"milj": 10**6, "mrd": 10**9}
_SMALL_WORDS = ("on", "kun", "kuin", "sitten", "jälkeen", "mukaan", "noin", "vain", "hän", "niin")


class Finnish(NumberSpeller):
    """Reads the case off the ending or the next word. After other inflected words it is unsure."""

    units = {**UNITS, "e": "currency/EUR"}  # noqa: RUF012
    scales = r"miljoon\w+|miljard\w+|milj\.?|mrd\.?"
    reads_roman = True
    range_word = "viiva"
    clock_words = ("klo", "kello")
    corrections = {r"(?:Yhdysvaltain|Englannin|Venäjän|Turkin|Unkarin) ": ""}  # noqa: RUF012

    def say(self, number: Number) -> Spoken | None:
        if number.roman:
            return self._say_roman(number)
        if number.ending and number.link in (":", ""):
            return self._say_with_ending(number)
        if number.ending:
            # A compound, such as 1990-luku.
            numeral, phrase = self.base_form(number)
            if number.is_count:
                return Spoken(numeral + number.ending)
            return Spoken(numeral, f"{phrase} {number.ending}")
        if self._is_ordinal(number):
            return Spoken(self.cldr.spell(number.whole, "ordinal" + _ordinal_case(number.after)))
        case = _cardinal_case(number)
        return None if case is None else self._in_case(number, case)

    def say_decimals(self, digits: str) -> str:
        if len(digits) == 2 and int(digits[0]):
            return f"pilkku {self.cldr.spell(int(digits))}"
        return super().say_decimals(digits)

    def say_date(self, day: int, month: int, year: int | None, context: Number) -> str | None:
        # Without a year, it may as well be a section number at the end of a sentence.
        if context.ending or not (year or context.after.islower()):
            return None
        date = f"{self.cldr.spell(day, 'ordinal')} {self.cldr.months[month - 1]}"
        return f"{date} {self.cldr.spell(year)}" if year else date

    def _is_ordinal(self, number: Number) -> bool:
        if not number.is_count or number.whole >= 1000:
            return False
        is_day = number.after in self.cldr.months or number.after == "päivänä"
        return is_day or (number.dot and number.after.islower())

    def _in_case(self, number: Number, case: str) -> Spoken:
        numeral = self.cldr.spell(number.whole, "cardinal" + case)
        if number.decimals:
            numeral = self.base_form(number).numeral
        phrase = self.phrase(number)
        if scale := _SCALES.get(number.scale.rstrip(".")):
            word = self.cldr.spell(scale * (1 if number.value == 1 else 2), "cardinal" + case)
            phrase = phrase.replace(number.scale, word.split()[-1])
        return Spoken(numeral, phrase)

    def _say_roman(self, number: Number) -> Spoken | None:
        if number.ending:
            return self._matching_form(number, ["ordinal"]) if number.link == ":" else None
        if number.whole in (1, 5, 10) and not number.after.startswith("maailmanso"):
            return None
        if number.after.startswith("maailmanso"):
            return Spoken(self.cldr.spell(number.whole, "ordinal" + _ordinal_case(number.after)))
        return Spoken(self.cldr.spell(number.whole, "ordinal")) if number.before.istitle() else None

    def _say_with_ending(self, number: Number) -> Spoken | None:
        if number.is_count:
            return self._matching_form(number, ["cardinal", "ordinal"])
        if not number.unit or number.scale:
            return None
        if number.ending in ("a", "ä", "ia", "iä"):
            return self.base_form(number)
        noun = self.cldr.unit_phrase(number.unit, 1).removeprefix(f"{NUMERAL} ")
        case = _case_of(noun[-1] + number.ending)
        if not case or " " in noun or noun[-1] not in "aio":
            return None
        if case == "-illative":
            noun += noun[-1] + "n"
        else:
            noun = (noun if case == "-essive" else noun.replace("tti", "ti")) + number.ending
        return Spoken(self._in_case(number, case).numeral, f"{NUMERAL} {noun}")

    def _matching_form(self, number: Number, kinds: list[str]) -> Spoken | None:
        """The first form of the numeral that ends as the writer's does."""
        for kind in kinds:
            for case in _CASES[kind == "cardinal" :]:
                numeral = self.cldr.spell(number.whole, kind + case)
                if re.sub(r"(?<=.)toista$", "", numeral).endswith(number.ending):
                    return Spoken(numeral)
        return None


def _case_of(word: str) -> str:
    """The case that a word's ending shows; the nominative if it shows none."""
    found = None if word in _SMALL_WORDS else _CASE_OF_WORD.search(word)
    return list(_CASE_ENDINGS)[found.lastindex - 1] if found and found.lastindex else _NOMINATIVE


def _ordinal_case(noun: str) -> str:
    return _case_of(noun) or (_PARTITIVE if noun.endswith(("aa", "ää")) else _NOMINATIVE)


def _cardinal_case(number: Number) -> str | None:
    if number.unit or (number.dot and not number.scale):
        return _NOMINATIVE
    noun = number.after if number.scale.rstrip(".") in ("", *_SCALES) else number.scale
    case = _case_of(noun)
    # A numeral in the nominative counts a noun in the partitive.
    if case in (_NOMINATIVE, _PARTITIVE) or _LABEL.fullmatch(number.before.lower()):
        return _NOMINATIVE
    if _COUNTED_NOUN.match(noun):
        return case
    return _NOMINATIVE if number.could_be_year or not noun.islower() else None
