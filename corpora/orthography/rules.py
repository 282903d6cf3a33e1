"""The form in which spelling rules are listed and stored."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from corpora.support.settings import Settings


def _check_class(characters: str) -> str:
    try:
        if "[" in characters or "]" in characters:
            raise re.error("brackets are not allowed")
        re.compile(f"[{characters}]")
    except re.error as error:
        raise ValueError(f"expected characters such as a-z or \\d ({error})") from error
    return characters


CharacterClass = Annotated[str, AfterValidator(_check_class)]
"""What stands between the brackets of a regular expression's class."""
Spellings = dict[
    Annotated[str, Field(pattern=r"^[^\s\x00]{1,100}$")],
    Annotated[str, Field(pattern=r"^[^\n\x00]{0,100}$")],
]
"""What is written, and what to write instead. Text is normalised word by word and line by line."""
ANY = r"\s\S"


class WordMarks(Settings):
    """Punctuation that belongs to a word when it has the right neighbours."""

    marks: str
    """The characters."""
    after: CharacterClass | None = ANY
    """The letters that they may follow; with `null`, they may also start a word."""
    before: CharacterClass | None = ANY
    """The letters that they may precede; with `null`, they may also end a word."""
    symbols: bool = False
    """They stand for a word, as `%` does, so `keep_symbols` applies to them."""


class SpellingRules(Settings):
    """The rules of a script and a language, as a segmenter stores them."""

    compatible: CharacterClass | None = None
    """Characters that are replaced by their Unicode compatibility form (NFKC)."""
    same: Spellings = Field(default_factory=dict)
    """Other encodings of a letter or a mark, each with its one spelling."""
    same_inside_words: Spellings = Field(default_factory=dict)
    """Likewise, but only between two letters or digits."""
    word_marks: tuple[WordMarks, ...] = Field((), max_length=32)
    """Punctuation that stays in a word."""


HYPHENS_AND_APOSTROPHES = WordMarks(marks="-\u2010\u2011'\u2019")
PLAIN_RULES = SpellingRules(word_marks=(HYPHENS_AND_APOSTROPHES,))
"""Nothing is respelled. These are the rules of format version 1."""
