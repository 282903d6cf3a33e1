"""The one explicit, stored step that turns raw text into words."""

import re
import sys
import unicodedata
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from corpora.inspection.characters import code_points
from corpora.reading.lines import split_tokens
from corpora.reserved import UNKNOWN
from corpora.support.settings import Settings

SENTENCE_MARKS = re.compile(r"</?s>")
_DOTLESS_I_LANGUAGES = {"tr", "az", "crh", "gag", "tur", "aze"}
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200e\u200f\u202a-\u202e"
    r"\u2060-\u2064\u2066-\u2069\ufeff]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_ZWNJ, _ZWJ, _ZERO_WIDTH_SPACE, _MALAYALAM_VIRAMA = "\u200c", "\u200d", "\u200b", "\u0d4d"
_WORD_PUNCTUATION = "-\u2010\u2011'\u2019"
_ASCII_SPACES = " \t\r\v\f"

# What a character does. A link or a joiner stays only inside a word.
_NOT_MET, _LETTER, _SEPARATOR, _LINK, _JOINER, _LINE_END = range(6)


def _check_language(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_].+)?", code):
        raise ValueError(f"{code!r:.40} is no language code; give one such as hu, fi or ess")
    return code


Language = Annotated[str, AfterValidator(_check_language)]


class Normalizer(Settings):
    """Turns raw text into words. The defaults suit speech; normalising twice changes nothing."""

    language: Language | None = None
    """A language code such as `hu`, for casing and graphemes."""
    nfc: bool = True
    """Compose accents (Unicode NFC)."""
    lowercase: bool = True
    """Lower the case, by the language's rules."""
    drop_invisible: bool = True
    """Drop soft hyphens, stray BOMs, direction marks and control characters."""
    drop_punctuation: bool = True
    """Drop punctuation; it separates words."""
    keep_word_punctuation: bool = True
    """Keep a hyphen or an apostrophe inside a word."""
    keep_digits: bool = True
    """Keep digits and other numerals."""
    keep_symbols: bool = True
    """Keep symbols such as `+` and `€`."""
    keep_joiners: bool = True
    """Keep ZWJ and ZWNJ inside words."""
    unicode_spaces: bool = True
    """Let every Unicode space separate words, not only the ASCII ones."""

    @property
    def base_language(self) -> str:
        """`hu` for `hu-HU`; empty without a language."""
        return re.split(r"[-_]", self.language or "")[0].lower()

    def words(self, line: str) -> list[str]:
        """The normalised words of one line."""
        return split_tokens(self.normalize(line))

    def normalize(self, text: str) -> str:
        """Normalise any number of lines: words parted by one space, line ends kept."""
        text = self.fold(text)
        if text.isalpha():
            return text
        if "<" in text:
            text = SENTENCE_MARKS.sub(" ", text).replace(UNKNOWN, f" {UNKNOWN} ")
        text = f"\n{text}\n"  # Every character of the text now has two neighbours.
        codes = code_points(text)
        roles = _roles(codes, self)
        if not self.keep_symbols:
            for token in re.finditer(UNKNOWN, text):
                roles[token.start() : token.end()] = _LETTER
        return _spell_words(codes, _in_words(codes, roles), roles == _LINE_END)[1:-1]

    def fold(self, text: str) -> str:
        """Only the changes to letters: invisible characters, composition and case."""
        return self.lower(self.compose(self.strip_invisible(text)))

    def strip_invisible(self, text: str) -> str:
        """The first step of `fold`."""
        if self.drop_invisible:
            text = _INVISIBLE.sub("", _COLOUR_CODE.sub("", text) if "\x1b" in text else text)
        return text if self.keep_joiners else text.replace(_ZWNJ, "").replace(_ZWJ, "")

    def compose(self, text: str) -> str:
        """The second step of `fold`."""
        return unicodedata.normalize("NFC", text) if self.nfc else text

    def lower(self, text: str) -> str:
        """The last step of `fold`."""
        if not self.lowercase:
            return text
        if self.base_language in _DOTLESS_I_LANGUAGES:
            text = text.replace("I\u0307", "i").replace("İ", "i").replace("I", "ı")
        # Some accents compose with a small letter only, as in "ǰ".
        return self.compose(text.lower())


def _role(character: str, settings: Normalizer) -> int:
    if character == "\n":
        return _LINE_END
    if character in (_ZWNJ, _ZWJ):
        return _JOINER
    if character.isspace() or character == _ZERO_WIDTH_SPACE:
        return _SEPARATOR if settings.unicode_spaces or character in _ASCII_SPACES else _LETTER
    category = unicodedata.category(character)[0]
    if category == "P" and settings.drop_punctuation:
        is_link = settings.keep_word_punctuation and character in _WORD_PUNCTUATION
        return _LINK if is_link else _SEPARATOR
    kept = {"N": settings.keep_digits, "S": settings.keep_symbols}.get(category, True)
    return _LETTER if kept else _SEPARATOR


@lru_cache(maxsize=16)
def _role_table(_: Normalizer) -> NDArray[np.uint8]:
    """The role of each code point under these settings, filled in as characters are met."""
    return np.zeros(sys.maxunicode + 1, np.uint8)


def _roles(codes: NDArray[np.int32], settings: Normalizer) -> NDArray[np.uint8]:
    table = _role_table(settings)
    roles = table.take(codes)
    if roles.all():
        return roles
    for code in np.flatnonzero(np.bincount(codes[roles == _NOT_MET])).tolist():
        table[code] = _role(chr(code), settings)
    return table.take(codes)


def _in_words(codes: NDArray[np.int32], roles: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Which characters are part of a word."""
    kept: NDArray[np.bool_] = roles == _LETTER
    joiners = np.flatnonzero(roles == _JOINER)
    if not len(joiners):
        kept[1:-1] |= (roles[1:-1] == _LINK) & kept[:-2] & kept[2:]
        return kept
    # Decide the rest as if the joiners were not there, then keep those that it encloses.
    others = np.flatnonzero(roles != _JOINER)
    kept[others] = _in_words(codes[others], roles[others])
    following = np.searchsorted(others, joiners)
    # Malayalam spells a word-final chillu letter as a virama and ZWJ.
    ends_chillu = (codes[joiners] == ord(_ZWJ)) & (codes[joiners - 1] == ord(_MALAYALAM_VIRAMA))
    kept[joiners] = kept[others[following - 1]] & kept[others[following]] | ends_chillu
    return kept


def _spell_words(
    codes: NDArray[np.int32], in_word: NDArray[np.bool_], line_ends: NDArray[np.bool_]
) -> str:
    """The words and the line ends, with one space between the words of a line."""
    kept = in_word | line_ends
    spelled = np.where(kept, codes, np.int32(ord(" ")))
    kept[1:] |= in_word[:-1]
    return str(spelled[kept].data, "utf-32-le", "surrogatepass").replace(" \n", "\n")
