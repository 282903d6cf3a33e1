"""The one explicit, stored step that turns raw text into words."""

import re
import unicodedata
from functools import cache

import regex

from corpora.lines import split_tokens
from corpora.settings import Settings

SENTENCE_MARKS = re.compile(r"</?s>")
_DOTLESS_I_LANGUAGES = {"tr", "az", "crh", "gag", "tur", "aze"}
_JOINERS = r"\u200c\u200d"
_WORD_PUNCTUATION = r"\-\u2010\u2011'\u2019"
_ASCII_SPACE = r" \t\r\n\v\f"


class Normalizer(Settings):
    """Turns raw text into words. The defaults suit speech; normalising twice changes nothing."""

    language: str | None = None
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
        find_words = _word_pattern(self).findall
        lines = SENTENCE_MARKS.sub(" ", self.fold(text)).replace("<unk>", " <unk> ").split("\n")
        return "\n".join([line if line.isalpha() else " ".join(find_words(line)) for line in lines])

    def fold(self, text: str) -> str:
        """Only the changes to letters: invisible characters, composition and case."""
        return self.lower(self.compose(self.strip_invisible(text)))

    def strip_invisible(self, text: str) -> str:
        """The first step of `fold`."""
        if self.drop_invisible:
            text = _INVISIBLE.sub("", text)
        return text if self.keep_joiners else text.replace("\u200c", "").replace("\u200d", "")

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


_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200e\u200f\u202a-\u202e"
    r"\u2060-\u2064\u2066-\u2069\ufeff]"
)


@cache
def _word_pattern(settings: Normalizer) -> "regex.Pattern[str]":
    separators = _ASCII_SPACE
    separators += r"\p{White_Space}\x1c-\x1f\u200b" if settings.unicode_spaces else ""
    separators += r"\p{P}" if settings.drop_punctuation else ""
    separators += "" if settings.keep_digits else r"\p{N}"
    separators += "" if settings.keep_symbols else r"\p{S}"
    letters = f"[^{separators}{_JOINERS}]++"
    link = f"[{_JOINERS}]++"
    if settings.drop_punctuation and settings.keep_word_punctuation:
        link = f"[{_JOINERS}]*+[{_WORD_PUNCTUATION}][{_JOINERS}]*+|{link}"
    # Malayalam spells a word-final chillu letter as a virama and ZWJ.
    chillu = r"(?:(?<=\u0d4d)\u200d)?"
    return regex.compile(f"<unk>|{letters}(?:(?:{link}){letters})*+{chillu}")
