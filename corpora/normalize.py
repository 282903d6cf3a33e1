"""The one explicit, stored step that turns raw text into words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from corpora.inspection.characters import characters_in
from corpora.orthography.respelling import Edit, Respeller, replacer
from corpora.orthography.rules import PLAIN_RULES, SpellingRules, Spellings
from corpora.orthography.table import rules_for
from corpora.orthography.word_edges import ZWJ, ZWNJ, WordEdges
from corpora.reading.lines import split_tokens
from corpora.reserved import EVENT_NAME, UNKNOWN
from corpora.support.settings import Settings, is_stored

SENTENCE_MARKS = re.compile(r"</?s>")
# Each starts with a literal, which is far quicker to search for than a choice.
_EVENTS = {"<": re.compile(f"</?{EVENT_NAME}>"), "[": re.compile(rf"\[{EVENT_NAME}\]")}
_DOTLESS_I_LANGUAGES = {"tr", "az", "crh", "gag", "tur", "aze"}
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200e\u200f\u202a-\u202e"
    r"\u2060-\u2064\u2066-\u2069\ufeff]"
)
_SLICE_CHARACTERS = 50_000
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


def _check_language(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_].+)?", code):
        raise ValueError(f"{code!r:.40} is no language code; give one such as hu, fi or ess")
    return code


Language = Annotated[str, AfterValidator(_check_language)]


class Normalizer(Settings):
    """Turns raw text into words. The defaults suit speech; normalising twice changes nothing."""

    language: Language | None = None
    """A language code such as `hu`, for casing, spelling and graphemes."""
    nfc: bool = True
    """Compose accents (Unicode NFC)."""
    lowercase: bool = True
    """Lower the case, by the language's rules."""
    drop_invisible: bool = True
    """Drop soft hyphens, stray BOMs, direction marks and control characters."""
    drop_punctuation: bool = True
    """Drop punctuation; it separates words."""
    keep_word_punctuation: bool = True
    """Keep the marks that belong to a word, as in `don't`, `EU:n` and `3.5`."""
    keep_digits: bool = True
    """Keep digits and other numerals."""
    keep_symbols: bool = True
    """Keep symbols such as `+` and `€`."""
    keep_joiners: bool = True
    """Keep ZWJ and ZWNJ inside words."""
    unicode_spaces: bool = True
    """Let every Unicode space separate words, not only the ASCII ones."""
    drop_events: bool = True
    """Drop the names of sounds, such as `[noise]` and `<laugh>`."""
    map: Spellings = Field(default_factory=dict)
    """Your own replacements, such as `{ё: е}`. They follow lowering and the `rules`."""
    rules: SpellingRules | None = None
    """Rules in place of the built-in ones for letters with two encodings and marks in words."""

    @model_validator(mode="before")
    @classmethod
    def _as_first_released(cls, values: Any, info: ValidationInfo) -> Any:
        """Format version 1 had no `rules`, wherever it stored a normaliser."""
        if isinstance(values, dict) and is_stored(info) and "rules" not in values:
            return {**values, "rules": PLAIN_RULES, "drop_events": False}
        return values

    @model_validator(mode="after")
    def _map_settles(self) -> Self:
        spellings = _folded_map(self) if self.map else {}
        for written, spelling in spellings.items():
            if again := next((key for key in spellings if key in spelling), None):
                raise ValueError(
                    f"`map` turns {written!r} into {spelling!r} and then changes {again!r} again; "
                    "give each its final spelling"
                )
        return self

    def __hash__(self) -> int:
        return hash((self.language, self.lowercase, len(self.map), self.rules is None))

    @property
    def base_language(self) -> str:
        """`hu` for `hu-HU`; empty without a language."""
        return (self.language or "").replace("_", "-").partition("-")[0].lower()

    @property
    def spelling_rules(self) -> SpellingRules:
        """The rules in force."""
        return self.rules or rules_for(self.base_language)

    def with_own_rules(self) -> Self:
        """The form to store: it holds its rules, so no later release can change its words."""
        return self.model_copy(update={"rules": self.spelling_rules})

    def words(self, line: str) -> list[str]:
        """The normalised words of one line."""
        return split_tokens(self.normalize(line))

    def normalize(self, text: str) -> str:
        """Normalise any number of lines: words parted by one space, line ends kept."""
        if len(text) > _SLICE_CHARACTERS:
            return "".join(map(self._normalize, _slices(text)))
        return self._normalize(text)

    def _normalize(self, text: str) -> str:
        steps = _steps(self)
        text = self._fold(text, steps)
        if text.isalpha():
            return text
        text = self.strip_events(text)
        if "<" in text:
            text = SENTENCE_MARKS.sub(" ", text).replace(UNKNOWN, f" {UNKNOWN} ")
        return steps.edges.words(text)

    def fold(self, text: str) -> str:
        """Only the changes to letters: invisible characters, composition, case and spelling.

        This also spells an acoustic model's token, which may be one mark from inside a word.
        """
        steps = _steps(self)
        return self._fold(steps.same_inside_words.get(text, text), steps)

    def _fold(self, text: str, steps: "_Steps") -> str:
        text = steps.respell(self._lower_letters(self.compose(self.strip_invisible(text))))
        return self.compose(steps.own_map(text)) if steps.own_map else text

    def strip_events(self, text: str) -> str:
        """Drop what transcribers write for sounds that are no words. `[unk]` is a word."""
        for opening, pattern in _EVENTS.items():
            if self.drop_events and opening in text:
                text = pattern.sub(lambda name: UNKNOWN if name[1].lower() == "unk" else " ", text)
        return text

    def strip_invisible(self, text: str) -> str:
        """The first step of `fold`."""
        if self.drop_invisible:
            text = _COLOUR_CODE.sub("", text) if "\x1b" in text else text
            for character in set(_INVISIBLE.findall(characters_in(text))):
                text = text.replace(character, "")
        return text if self.keep_joiners else text.replace(ZWNJ, "").replace(ZWJ, "")

    def compose(self, text: str) -> str:
        """The second step of `fold`."""
        return unicodedata.normalize("NFC", text) if self.nfc else text

    def lower(self, text: str) -> str:
        """The third step of `fold`."""
        return self.compose(self._lower_letters(text)) if self.lowercase else text

    def _lower_letters(self, text: str) -> str:
        if not self.lowercase:
            return text
        if self.language and self.base_language in _DOTLESS_I_LANGUAGES:
            text = text.replace("I\u0307", "i").replace("İ", "i").replace("I", "ı")
        return text.lower()


def _slices(text: str) -> Iterator[str]:
    """Whole lines that stay in the processor's cache. Most slices also skip most steps."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _SLICE_CHARACTERS) + 1 or len(text)
        yield text[start:end]
        start = end


class _Steps(NamedTuple):
    """What is prepared once for a normaliser."""

    respell: Edit
    same_inside_words: dict[str, str]
    own_map: Edit | None
    edges: WordEdges


@lru_cache(maxsize=16)
def _steps(settings: Normalizer) -> _Steps:
    rules, spellings = settings.spelling_rules, _folded_map(settings)
    kept = {
        "P": not settings.drop_punctuation,
        "N": settings.keep_digits,
        "S": settings.keep_symbols,
    }
    dropped = "".join(category for category in kept if not kept[category])
    marks = [
        rule
        for rule in rules.word_marks
        if settings.keep_word_punctuation and (settings.keep_symbols or not rule.symbols)
    ]
    return _Steps(
        Respeller(rules, settings.compose),
        rules.same_inside_words,
        replacer(spellings) if spellings else None,
        WordEdges(dropped, marks, settings.unicode_spaces),
    )


def _folded_map(settings: Normalizer) -> dict[str, str]:
    """The user's map for text that is already lowered and respelled."""
    if not settings.map:
        return {}
    fold = settings.model_copy(update={"map": {}}).fold
    spellings = {
        fold(written): settings.lower(settings.compose(spelling))
        for written, spelling in settings.map.items()
    }
    return {key: spelling for key, spelling in spellings.items() if key not in ("", spelling)}
