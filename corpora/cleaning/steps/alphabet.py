"""Fitting normalised words to what can be said, and to the letters of an acoustic model."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse

from corpora.cleaning.causes import Cause, Tally
from corpora.cleaning.steps.marked_lines import edit_marked_lines
from corpora.corpus import MAX_WORD_CHARACTERS
from corpora.normalize import Normalizer
from corpora.reserved import UNKNOWN

_PLAIN_LETTERS = dict(
    pair.split(">")
    for pair in "ß>ss æ>ae œ>oe ø>o ł>l đ>d ð>d þ>th ı>i ħ>h ё>е ѐ>е ѝ>и".split()  # noqa: SIM905
)
# What a language's letters turn into when its text is read as Latin-1.
_MISREAD_LETTERS = {"hu": {"õ": "ő", "ô": "ő", "û": "ű"}, "tr": {"ý": "ı", "þ": "ş", "ð": "ğ"}}
_CYRILLIC_TWINS = str.maketrans("aceopxy", "асеорху")
_HYPHENATED_ENDING = {
    "hu": re.compile(
        r"-(?=(?:[aeo]?t|[aeoö]?[ns]|j?[aeáé]|i|ig|ért|ként|b[ae]n?|r[ae]|[btr][óő]l|h[eoö]z"
        r"|n[ae]k|n[áé]l|[^\W\d]{1,2}[ae]l|j?[áé](?:t|n|b[ae]n|r[ae]|n[ae]k|v[ae]l))$)(?!e$)"
    )
}
_MARKS_WITHIN_A_WORD = "'’:·\u200c\u200d"
_DAMAGED = "\ufffd"
_LONG_WORD = re.compile(rf"(?<![^ \n])[^ \n]{{{MAX_WORD_CHARACTERS + 1},}}")
_SEVERAL_GAPS = re.compile(rf"{UNKNOWN}(?: {UNKNOWN})+")


class Alphabet:
    """The characters of an acoustic model's tokens, as the normaliser writes them."""

    def __init__(self, characters: Iterable[str], normalizer: Normalizer):
        listed = set(characters)
        self._letters = listed.union(*map(normalizer.fold, listed))

    def spells(self, character: str) -> bool:
        """A letter can also be spelled as its base and its accents."""
        parts = unicodedata.normalize("NFD", character)
        return character in self._letters or self._letters.issuperset(parts)


class WordFitter:
    """Drops symbols, maps letters where that is safe, and leaves a gap for any other word."""

    def __init__(self, language: str, alphabet: Alphabet | None, keep_digits: bool):
        self._language, self._alphabet, self._keep_digits = language, alphabet, keep_digits
        self._may_stay = cache(self._is_fit)

    def fit(self, text: str, tally: Tally) -> str:
        """Normalised lines with only characters that may stay. Line ends are kept."""
        unfit = "".join(sorted(c for c in set(text) - {" ", "\n"} if not self._may_stay(c)))
        if unfit:
            sign = re.compile(f"[{re.escape(unfit)}]")
            text = edit_marked_lines(text, sign, lambda line: self._fit_line(line, sign, tally))
        if max(map(len, text.split("\n"))) > MAX_WORD_CHARACTERS:
            text = _LONG_WORD.sub(lambda found: _gap(found[0], Cause.UNSPELLABLE, tally), text)
        return _SEVERAL_GAPS.sub(UNKNOWN, text)

    def _is_fit(self, character: str) -> bool:
        if _is_symbol(character) or (_is_digit(character) and not self._keep_digits):
            return False
        return self._alphabet is None or self._alphabet.spells(character)

    def _fit_line(self, line: str, unfit: re.Pattern[str], tally: Tally) -> str:
        words = [
            self._fit_word(word, tally) if unfit.search(word) and word != UNKNOWN else word
            for word in line[:-1].split(" ")
        ]
        return " ".join(filter(None, words)) + "\n"

    def _fit_word(self, word: str, tally: Tally) -> str:
        unfit = list(filterfalse(self._may_stay, word))
        if any(map(_is_digit, unfit)):
            return _gap(word, Cause.UNSURE_NUMBER, tally)
        fitted = word
        if not self._may_stay("-") and (ending := _HYPHENATED_ENDING.get(self._language)):
            fitted = ending.sub("", fitted)
        if re.search("[а-я]", word) and not self._may_stay("a"):
            fitted = fitted.translate(_CYRILLIC_TWINS)
        spellings = [c if self._may_stay(c) else self._other_spelling(c) for c in fitted]
        if None in spellings or _DAMAGED in word:
            return _gap(word, Cause.UNSPELLABLE, tally)
        parts = "".join(filter(None, spellings)).split()
        fitted = " ".join(filter(None, (part.strip("-:'\u200c\u200d") for part in parts)))
        tally.count(Cause.SYMBOL if any(map(_is_symbol, unfit)) else Cause.LETTER, word, fitted, 1)
        return fitted

    def _other_spelling(self, character: str) -> str | None:
        if character in _MARKS_WITHIN_A_WORD or "\u0300" <= character <= "\u036f":
            return ""
        if _is_symbol(character) or unicodedata.category(character)[0] == "P":
            return " "
        choices = [_MISREAD_LETTERS.get(self._language, {}).get(character)]
        # In other scripts, a letter without its mark is another letter, as и is to й.
        if unicodedata.name(character, "").startswith("LATIN"):
            parts = unicodedata.normalize("NFKD", character)
            choices += [unicodedata.normalize("NFC", parts[:n]) for n in range(len(parts), 0, -1)]
        choices.append(_PLAIN_LETTERS.get(character))
        return next((text for text in choices if text and all(map(self._may_stay, text))), None)


def _is_digit(character: str) -> bool:
    return character.isnumeric() and not character.isalpha()


def _is_symbol(character: str) -> bool:
    return unicodedata.category(character)[0] == "S" or character in "%‰§\ufe0f"


def _gap(word: str, cause: Cause, tally: Tally) -> str:
    tally.count(cause, word, words=1)
    return UNKNOWN
