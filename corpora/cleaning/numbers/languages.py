"""Which languages have number rules, and spelling out the numbers of a text."""

import re
from functools import cache

from icu4py.locale import Locale

from corpora.cleaning.numbers.english import English
from corpora.cleaning.numbers.finnish import Finnish
from corpora.cleaning.numbers.hungarian import Hungarian
from corpora.cleaning.numbers.russian import Russian
from corpora.cleaning.numbers.speller import NumberSpeller
from corpora.cleaning.numbers.turkish import Turkish
from corpora.support.errors import InputError

_SPELLERS = {"en": English, "fi": Finnish, "hu": Hungarian, "ru": Russian, "tr": Turkish}
_TAMIL_MORE = r"(?= (?!ஆயிர|லட்ச|கோடி|புள்ளி))"
_CORRECTIONS: dict[str, dict[str, str]] = {
    "be": {"i": "і"},
    "cs": {"^jedna (?=tisíc)": "", "dvě (?=tisíc)": "dva ", "^dva (?=miliardy)": "dvě "},
    "et": {"^ükssada": "sada", "^üks (?=tuhat)": ""},
    "ro": {r"\buna (?=sută|mie)": "o "},
    "sk": {"jedna(?=sto)|^jedna (?=tisíc)": ""},
    "ta": {
        "^ஒன்று (?=ஆயிரம்)": "",
        "ஒன்று (?=லட்சம்|கோடி)": "ஒரு ",
        f"பது{_TAMIL_MORE}": "பத்து",
        f"ூறு{_TAMIL_MORE}": "ூற்று",
        f"ம்{_TAMIL_MORE}": "த்து",
    },
    "uk": {"ʼ": "'"},
    **{code: {} for code in "ca da de eo es fr id it nb nl no pl pt sv".split()},  # noqa: SIM905
}
"""The other languages whose CLDR rules have been checked, with what is wrong in them."""
NUMBER_LANGUAGES = sorted([*_SPELLERS, *_CORRECTIONS])


def short_code(language: str) -> str:
    """`hu` for `hu-HU` and for `hun`."""
    return Locale(re.split(r"[-_]", language)[0].lower()).language


@cache
def number_speller(language: str) -> NumberSpeller | None:
    """The rules of a language, if it has any."""
    code = short_code(language)
    if code in _SPELLERS:
        return _SPELLERS[code](code)
    return NumberSpeller(code, _CORRECTIONS[code]) if code in _CORRECTIONS else None


def spell_numbers(text: str, language: str) -> str:
    """Raw text with its numbers, units and currencies in words, and all else as it was.

    An amount whose case is unsure gets its base form. Codes such as `R2-D2` stay.
    """
    speller = number_speller(language)
    if speller is None:
        raise InputError(
            f"there are no rules for spelling out numbers in {language!r:.40}; "
            f"they exist for {', '.join(NUMBER_LANGUAGES)}"
        )
    return speller.pattern.sub(lambda match: speller.read(match, guess=True) or match[0], text)
