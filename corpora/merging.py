"""Joining texts that were numbered apart, with no Python object for each word type."""

from collections.abc import Iterable, Iterator

import numpy as np

from corpora.interning import LINE_END_ID, TokenNumbers
from corpora.support.memory.disk_arrays import Column, array_blocks
from corpora.support.memory.limit import check_memory
from corpora.tokens import TokenText
from corpora.word_list import WordList

BYTES_PER_WORD_TYPE = 90
"""At the moment when the table of words grows."""


def merged(texts: Iterable[TokenText]) -> TokenText:
    """All sentences in order, with the words numbered as if they had been read in one go."""
    numbers, new_words = TokenNumbers(), Column(np.uint8)

    def renumbered_blocks() -> Iterator[TokenText]:
        for text in texts:
            check_memory(BYTES_PER_WORD_TYPE * len(numbers), "listing the words read so far")
            new_ids = []
            for lines in WordList.of(text.vocabulary).lines():
                ids, new = numbers.number(lines.replace(b"\n", b" ").decode(errors="surrogatepass"))
                new_ids.append(ids - np.int32(LINE_END_ID + 1))
                new_words.append(np.frombuffer(new.encode(errors="surrogatepass"), np.uint8))
            table = np.concatenate(new_ids)
            yield from (TokenText((), table.take(part.ids), part.offsets) for part in text.blocks())

    text = TokenText.of_blocks((), renumbered_blocks())
    vocabulary = WordList.of_lines(part.tobytes() for part in array_blocks(new_words.mapped()))
    return TokenText(vocabulary, text.ids, text.offsets)
