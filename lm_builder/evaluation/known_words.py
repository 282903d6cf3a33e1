"""Word lists, against which a recognizer's words are checked."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from corpora.reading.in_memory import LinesInMemory, Source, as_source
from corpora.reading.lines import read_blocks
from corpora.reserved import UNKNOWN
from corpora.support.errors import InputError
from lm_builder.recognition.transcripts.utterances import is_filler

if TYPE_CHECKING:
    from corpora.normalize import Normalizer

Vocabulary = Path | str | Iterable[Any] | None
"""A file, a list of files, or the words themselves."""
_FILE_NAME = re.compile(r"\S*[/\\]\S*|.*\.[a-z][a-z0-9]{1,4}").fullmatch


def word_lists_of(vocabulary: Vocabulary) -> list[Source]:
    """The files of a vocabulary, or its words in memory."""
    if vocabulary is None:
        return []
    if isinstance(vocabulary, str | os.PathLike):
        return [as_source(vocabulary, "vocabulary")]
    items = list(vocabulary)
    if all(isinstance(item, os.PathLike) or _names_a_file(item) for item in items):
        return list(map(Path, items))
    return [LinesInMemory(items, "vocabulary")]


def read_known_words(
    word_lists: Iterable[Source], normalizer: "Normalizer | None" = None
) -> set[str]:
    """Every word of these word lists or texts, as written and as normalised."""
    from corpora.normalize import Normalizer

    normalizer = normalizer or Normalizer()
    known: set[str] = set()
    for source in word_lists:
        tokens = {token for block in read_blocks(source) for token in block.text.split()}
        if not tokens:
            raise InputError("holds no words; give a word list or a text", source)
        listed = "\n".join(tokens)
        known.update(normalize("NFC", listed).split(), normalizer.normalize(listed).split())
    return known


def words_outside(words: Counter[str], known: Set[str]) -> list[tuple[str, int]]:
    """The words that are not known, with their counts, commonest first."""
    return [
        (word, count)
        for word, count in words.most_common()
        if normalize("NFC", word) not in known and word.lower() != UNKNOWN and not is_filler(word)
    ]


def _names_a_file(item: object) -> bool:
    """`["train.txt"]` is surely not meant as a vocabulary of that one word."""
    return isinstance(item, str) and bool(_FILE_NAME(item))
