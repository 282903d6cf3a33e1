"""Word lists, against which a recognizer's words are checked."""

from collections import Counter
from collections.abc import Iterable, Set
from pathlib import Path
from unicodedata import normalize

from corpora.normalize import Normalizer
from corpora.reading.lines import read_blocks, split_tokens
from corpora.reserved import UNKNOWN
from corpora.support.errors import InputError


def read_known_words(paths: Iterable[Path]) -> set[str]:
    """Every word of these word lists or texts, as written and as normalised."""
    known: set[str] = set()
    for path in paths:
        tokens = {token for block in read_blocks(path) for token in split_tokens(block.text)}
        if not tokens:
            raise InputError("holds no words; give a word list or a text", path)
        listed = "\n".join(tokens)
        known.update(split_tokens(normalize("NFC", listed)), Normalizer().words(listed))
    return known


def unknown_words(words: Counter[str], known: Set[str]) -> list[tuple[str, int]]:
    """The words that are not known, with their counts, commonest first."""
    return [
        (word, count)
        for word, count in words.most_common()
        if normalize("NFC", word) not in known and word.lower() != UNKNOWN
    ]
