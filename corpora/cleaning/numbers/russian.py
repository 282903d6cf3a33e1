"""Russian numbers, which agree in case and gender: `в 1990 году`, `до 5 км`, `2 книги`."""

import re

from corpora.cleaning.numbers.cldr import NUMERAL, UNITS
from corpora.cleaning.numbers.speller import NumberSpeller, Spoken
from corpora.cleaning.numbers.written import Number

# CLDR's names; its ablative is the instrumental.
_NOMINATIVE, _GENITIVE, _DATIVE, _ACCUSATIVE, _INSTRUMENTAL, _LOCATIVE = _CASES = (
    "", "-genitive", "-dative", "-accusative", "-ablative", "-locative",
)  # fmt: skip
_ORDINAL_ENDINGS = {
    "masculine": ("ый", "ого", "ому", "ый", "ым", "ом"),
    "feminine": ("ая", "ой", "ой", "ую", "ой", "ой"),
    "neuter": ("ое", "ого", "ому", "ое", "ым", "ом"),
    "plural": ("ые", "ых", "ым", "ые", "ыми", "ых"),
}
_GOVERNED = {
    word: case
    for case, words in {
        _GENITIVE: "до от из около более менее свыше больше меньше после для без у кроме среди "
        "против порядка вместо течение старше моложе ниже выше с со",
        _DATIVE: "к ко благодаря согласно",
        _ACCUSATIVE: "в во на за через про спустя по",
        _INSTRUMENTAL: "между перед над",
        _LOCATIVE: "о об при",
    }.items()
    for word in words.split()
}
"""The case after each preposition, unless the noun shows another."""
_PLURAL_ENDINGS = {_INSTRUMENTAL: "ами", _LOCATIVE: "ах", _DATIVE: "ам"}
_PLURAL_NOUN = re.compile(r"([аяь]ми$)|([ая]х$)|((?<!гр)[ая]м$)")
_PERIOD = re.compile(r"(год|век)(|а|у|ом|е|ы|ов|ам|ами|ах)")
_PERIOD_CASES = {"": _NOMINATIVE, "а": _GENITIVE, "ом": _INSTRUMENTAL, "е": _LOCATIVE}
_PERIOD_CASES |= {"ы": _NOMINATIVE, "ов": _GENITIVE} | {v: k for k, v in _PLURAL_ENDINGS.items()}
_SHORT_PERIODS = {
    "г": ("год", "года", "году", "год", "годом", "году"),
    "гг": ("годы", "годов", "годам", "годы", "годами", "годах"),
    "в.": ("век", "века", "веку", "век", "веком", "веке"),
    "вв": ("века", "веков", "векам", "века", "веками", "веках"),
}
_SCALES = {"тыс": 10**3, "млн": 10**6, "миллион": 10**6, "млрд": 10**9, "миллиард": 10**9}
_SYMBOLS = {"км": "km", "м": "m", "см": "cm", "мм": "mm", "кг": "kg", "мг": "mg", "л": "l"}
_SYMBOLS |= {"мл": "ml", "км²": "km²", "м²": "m²", "км/ч": "km/h", "°С": "°C", "кВт": "kW"}
_SYMBOLS |= {"руб": "₽", "р.": "₽", "долл": "$", "ГБ": "GB", "МБ": "MB"}
_FRACTIONS = (10, 100, 1000)


class Russian(NumberSpeller):
    """Reads the case off the preposition and the noun, and the gender off the noun."""

    units = (
        UNITS
        | {symbol: UNITS[latin] for symbol, latin in _SYMBOLS.items()}
        | {symbol: symbol for symbol in _SHORT_PERIODS}
    )
    scales = r"тыс\.?|млн\.?|млрд\.?|тысяч\w*|миллион\w*|миллиард\w*"
    reads_roman = True
    range_shares_ending = True
    corrections = {  # noqa: RUF012
        r"^одн\w+ (?=тысяч\w+ )": "",
        r" США|российск\w+ |британск\w+ ": "",
    }

    def say(self, number: Number) -> Spoken | None:
        governed = _GOVERNED.get(number.before.lower())
        if number.unit in _SHORT_PERIODS:
            return self._say_short_period(number, governed)
        if number.ending:
            return self._say_with_ending(number) if number.is_count else None
        if number.is_count and not number.dot and (ordinal := self._date_part(number, governed)):
            return Spoken(ordinal)
        if number.roman:
            # A ruler's name in the nominative; other forms do not show their case plainly.
            is_king = number.before.istitle() and number.before[-1] in "лрнйдгпмх"
            return self._spoken_ordinal(number.whole, "masculine", _NOMINATIVE) if is_king else None
        return self._say_cardinal(number, governed)

    def base_form(self, number: Number) -> Spoken:
        return self._in_case(number._replace(after=""), _NOMINATIVE, "masculine") or Spoken(
            self.cldr.spell(number.whole)
        )

    def say_date(self, day: int, month: int, year: int | None, context: Number) -> str | None:
        if year is None or context.ending:
            return None
        name = self.cldr.months[month - 1]
        spoken_day = self.say(context._replace(whole=day, dot=False, after=name))
        return f"{spoken_day} {name} {self._ordinal(year, 'masculine', _GENITIVE)}"

    def _date_part(self, number: Number, governed: str | None) -> str | None:
        """The ordinal for a day, a year or a century."""
        before = number.before.lower()
        if number.after in self.cldr.months and number.whole <= 31:
            case = governed if governed in (_DATIVE, _ACCUSATIVE, _INSTRUMENTAL) else _GENITIVE
            return self._ordinal(number.whole, "neuter", case)
        period = _PERIOD.fullmatch(number.after)
        if period and (number.roman or number.could_be_year or _names_a_period(number, period)):
            case = _PERIOD_CASES.get(period[2], _LOCATIVE if before in ("в", "о") else _DATIVE)
            return self._ordinal(number.whole, "masculine", case)
        if number.could_be_year and number.whole % 100 and number.after != "лет":
            if before in self.cldr.months:
                return self._ordinal(number.whole, "masculine", _GENITIVE)
            if governed is not None and not re.search(r"(?:ов|ей|век)$", number.after):
                return self._ordinal(number.whole, "masculine", _period_case(before, governed))
        return None

    def _say_short_period(self, number: Number, governed: str | None) -> Spoken | None:
        if number.decimals or (number.unit == "г" and number.whole < 1000 and governed is None):
            return None  # It may be grams.
        case = _period_case(number.before.lower(), governed)
        gender = "plural" if number.ending in ("х", "е") else "masculine"
        numeral = self._ordinal(number.whole, gender, case)
        noun = _SHORT_PERIODS[number.unit][_CASES.index(case)]
        return Spoken(numeral, f"{NUMERAL} {noun}") if numeral else None

    def _say_with_ending(self, number: Number) -> Spoken | None:
        whole, ending, before = number.whole, number.ending, number.before.lower()
        genitive = self.cldr.spell(whole, "cardinal-masculine-genitive")
        if len(ending) > 3:
            # A compound, such as 5-летний.
            stem = {1: "одно", 90: "девяносто", 100: "сто", 1000: "тысяче"}.get(whole, genitive)
            return Spoken(re.sub(r"одного$", "одно", stem.replace(" ", "")) + ending)
        is_decade = whole >= 20 and whole % 10 == 0 and number.after not in self.cldr.months
        if genitive.endswith(ending) and ending[-1] in "их" and not (is_decade and ending == "х"):
            return Spoken(genitive)
        forms = [("masculine", case) for case in (_NOMINATIVE, _GENITIVE, _DATIVE, _INSTRUMENTAL)]
        forms += [("masculine", _LOCATIVE), ("neuter", _NOMINATIVE)]
        forms += [(gender, case) for gender in ("feminine", "plural") for case in _CASES]
        if before in ("в", "во", "на", "о", "об", "при"):
            forms.insert(0, ("masculine", _LOCATIVE))
        if re.search(r"[иеы]$|[ое]й$", number.after):
            forms.insert(0, ("feminine", _GENITIVE))
        if is_decade and not re.search(r"(?:[ое]|году?|года)$", number.after):
            forms[:0] = [("plural", _NOMINATIVE)]
        ordinals = (self._ordinal(whole, gender, case) for gender, case in forms)
        return next((Spoken(form) for form in ordinals if form and form.endswith(ending)), None)

    def _say_cardinal(self, number: Number, governed: str | None) -> Spoken | None:
        noun = "" if number.unit or (number.dot and not number.scale) else number.after
        noun = number.scale if len(number.scale) > len("млрд.") else noun
        shown = _PLURAL_NOUN.search(noun) if noun.islower() else None
        case = list(_PLURAL_ENDINGS)[shown.lastindex - 1] if shown and shown.lastindex else governed
        gender: str | None = "masculine"
        if number.scale.startswith("тыс") or number.unit in (UNITS["TL"], UNITS["Kč"], UNITS["₹"]):
            gender = "feminine"
        elif number.is_count and noun and number.whole % 100 not in (11, 12):
            if number.whole % 10 == 1:
                gender, case = _gender_after_one(noun, case)
            elif number.whole % 10 == 2 and case in (None, _ACCUSATIVE):
                gender = {"а": "masculine", "я": "masculine", "ы": "feminine", "и": "feminine"}.get(
                    noun[-1]
                )
        return self._in_case(number, case or _NOMINATIVE, gender) if gender else None

    def _in_case(self, number: Number, case: str, gender: str) -> Spoken | None:
        if len(number.decimals) > len(_FRACTIONS):
            return None
        if number.decimals:
            whole = self._counted(number.whole, "цел", case)
            part = (self._ordinal(_FRACTIONS[len(number.decimals) - 1], "plural", "") or "")[:-2]
            numeral = f"{whole} {self._counted(int(number.decimals), part, case)}"
        else:
            numeral = self.cldr.spell(number.whole, f"cardinal-{gender}{case}")
        phrase = self._unit_in_case(number, case)
        return Spoken(numeral, phrase) if phrase else None

    def _counted(self, count: int, stem: str, case: str) -> str:
        """A count of wholes or tenths, such as `две целых`."""
        numeral = self.cldr.spell(count, f"cardinal-feminine{case}")
        if count % 10 == 1 and count % 100 != 11:
            return f"{numeral} {stem}{_ORDINAL_ENDINGS['feminine'][_CASES.index(case)]}"
        plural_case = _GENITIVE if case in (_NOMINATIVE, _ACCUSATIVE) else case
        return f"{numeral} {stem}{_ORDINAL_ENDINGS['plural'][_CASES.index(plural_case)]}"

    def _unit_in_case(self, number: Number, case: str) -> str | None:
        if number.scale:
            size = next(size for start, size in _SCALES.items() if number.scale.startswith(start))
            count, case = (1, _GENITIVE) if number.decimals else (number.whole % 100 or 5, case)
            word = self.cldr.spell(count * size, f"cardinal-masculine{case}").split()[-1]
            return self.phrase(number._replace(scale=word))
        if not number.unit or number.unit in _SHORT_PERIODS:
            return NUMERAL
        if number.decimals or case in (_NOMINATIVE, _ACCUSATIVE):
            return self.phrase(number)
        # The forms after 2 and 5 are the genitives of the singular and the plural.
        is_one = number.whole % 10 == 1 and number.whole % 100 != 11
        genitive = self.cldr.unit_phrase(number.unit, 2 if is_one else 5)
        if case == _GENITIVE:
            return genitive
        is_regular = genitive.endswith("ов") and genitive.count(" ") == 1
        return genitive[:-2] + _PLURAL_ENDINGS[case] if is_regular else None

    def _spoken_ordinal(self, whole: int, gender: str, case: str) -> Spoken | None:
        ordinal = self._ordinal(whole, gender, case)
        return Spoken(ordinal) if ordinal else None

    def _ordinal(self, whole: int, gender: str, case: str) -> str | None:
        """Declined here, since CLDR's tables are wrong for 40 and for the round hundreds."""
        if whole >= 10_000:
            return None
        if whole % 100 == 0 and whole % 1000 > 100:
            hundreds = self.cldr.spell(whole % 1000, "cardinal-masculine-genitive")
            base = " ".join([*self.cldr.spell(whole).split()[:-1], hundreds + "ый"])
        else:
            base = self.cldr.spell(whole, "ordinal-masculine")
        ending = _ORDINAL_ENDINGS[gender][_CASES.index(case)]
        if ending == "ый":
            return base
        if base.endswith("третий"):
            ending = {"ая": "ья", "ую": "ью", "ое": "ье"}.get(ending) or (
                {"о": "ье", "ы": "ьи"}[ending[0]] + ending[1:]
            )
        return base[:-2] + ending


def _names_a_period(number: Number, period: re.Match[str]) -> bool:
    """Whether `5 год` is the fifth year. Counted, it would be `5 лет`, but `2 года`."""
    if period[2] in ("у", "е"):
        return True
    last = 0 if number.whole % 100 in range(11, 15) else number.whole % 10
    return (period[2] == "" and last != 1) or (period[2] == "а" and last not in range(1, 5))


def _period_case(before: str, governed: str | None) -> str:
    if before in ("в", "во"):
        return _LOCATIVE
    return _GENITIVE if governed is None else governed


def _gender_after_one(noun: str, case: str | None) -> tuple[str | None, str | None]:
    """The gender and case of a singular noun, where its last letter shows them."""
    last = noun[-1]
    if case in (None, _ACCUSATIVE):
        if last in "ую":
            return "feminine", _ACCUSATIVE
        if last in "ая" and case is None:
            return "feminine", case
        return "neuter" if last == "о" else None if last in "аеиыья" else "masculine", case
    if case == _GENITIVE and last in "аяыи":
        return "masculine" if last in "ая" else "feminine", case
    return None, case
