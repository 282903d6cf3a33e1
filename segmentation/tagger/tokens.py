"""Raw sentences to the tokens that a tagger was trained on."""

from collections.abc import Callable
from unicodedata import category

_PARTS_OF_WORDS = "-'\u2019"


def split_punctuation(line: str, is_known: Callable[[str], bool]) -> list[str]:
    """Split at spaces, and part from unknown words the punctuation that training had alone.

    A full stop is parted only at the end of the line: elsewhere it marks an abbreviation.
    """
    chunks = line.split()
    tokens: list[str] = []
    for position, chunk in enumerate(chunks, 1):
        kept = _PARTS_OF_WORDS if position == len(chunks) else _PARTS_OF_WORDS + "."
        marks = "".join(
            mark
            for mark in set(chunk)
            if category(mark)[0] == "P" and mark not in kept and is_known(mark)
        )
        word = chunk.strip(marks)
        if not word or is_known(chunk):
            tokens.append(chunk)
        else:
            before, _, after = chunk.partition(word)
            tokens += [*before, word, *after]
    return tokens
