"""Raw text to normalised words, as integer arrays."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corpora.interning import LINE_END_ID, TokenNumbers
from corpora.normalize import Normalizer
from corpora.reading.formats.sentences import TextFormat, read_text
from corpora.reading.in_memory import Source
from corpora.reading.lines import TextBlock
from corpora.reserved import RESERVED, UNKNOWN, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.tokens import Ids, Offsets, TokenText, run_positions

MAX_WORD_CHARACTERS = 1_000


@dataclass(frozen=True)
class Corpus:
    """Normalised text with one sentence for each line read, empty ones included."""

    lines: TokenText
    raw_counts: Counter[str]
    """How often each space-separated chunk occurred before normalising."""

    @property
    def sentences(self) -> TokenText:
        """The lines that hold a word."""
        filled = np.append(True, self.lines.lengths > 0)
        return TokenText(self.lines.vocabulary, self.lines.ids, self.lines.offsets[filled])


class ChunkNormalizer:
    """Numbers the words of a raw text. Each distinct space-separated chunk is normalised once."""

    def __init__(self, normalizer: Normalizer):
        self._normalizer = normalizer
        self._chunk_numbers, self._word_numbers = TokenNumbers(), TokenNumbers()
        self._word_numbers.number(UNKNOWN)
        self.normalized = ["", UNKNOWN]
        """The word that each id stands for; the first entry is the line end."""
        self._chunk_lines: list[str] = []
        self._chunk_counts = array("q", [0])
        # Chunk `i` becomes the words `_words[_offsets[i]:_offsets[i + 1]]`.
        self._words, self._offsets = array("i", [LINE_END_ID]), array("q", [0, 1])

    def number(self, block: TextBlock) -> Ids:
        """The id of each word in a block, and 0 for each line end."""
        chunks, new_chunks = self._chunk_numbers.number(block.text)
        known = len(self.normalized)
        if new_chunks:
            self._add_chunks(new_chunks)
        np.add.at(np.frombuffer(self._chunk_counts, np.int64), chunks, 1)
        offsets = np.frombuffer(self._offsets, np.int64)
        starts = offsets[chunks]
        ids: Ids = np.frombuffer(self._words, np.int32)[
            run_positions(starts, offsets[1:][chunks] - starts)
        ]
        if max(map(len, self.normalized[known:]), default=0) > MAX_WORD_CHARACTERS:
            self._refuse_long_word(block, ids, known)
        return ids

    def raw_counts(self) -> Counter[str]:
        """How often each chunk has occurred."""
        chunks = "".join(self._chunk_lines).split("\n")[:-1]
        return Counter(dict(zip(chunks, self._chunk_counts[1:], strict=True)))

    def _add_chunks(self, lines: str) -> None:
        ids, new_words = self._word_numbers.number(self._normalizer.normalize(lines))
        self.normalized += new_words.split("\n")[:-1]
        self._chunk_lines.append(lines)
        ends = _words_before_line_ends(ids) + len(self._words)
        self._chunk_counts.frombytes(np.zeros_like(ends).tobytes())
        self._offsets.frombytes(ends.tobytes())
        self._words.frombytes(ids[ids != LINE_END_ID].tobytes())

    def _refuse_long_word(self, block: TextBlock, ids: Ids, first_new: int) -> None:
        for word_id, word in enumerate(self.normalized[first_new:], first_new):
            if len(word) > MAX_WORD_CHARACTERS:
                lines_before = np.count_nonzero(ids[: np.argmax(ids == word_id)] == LINE_END_ID)
                check_word_lengths(word, block.path, block.line_number(int(lines_before)))


def _words_before_line_ends(ids: Ids) -> Offsets:
    line_ends = np.flatnonzero(ids == LINE_END_ID)
    return line_ends - np.arange(len(line_ends))


def check_word_lengths(words: str, path: Source, line: int) -> None:
    """Refuse normalised text that holds a word over the limit."""
    if len(words) > MAX_WORD_CHARACTERS:
        longest = max(map(len, words.split(" ")))
        if longest > MAX_WORD_CHARACTERS:
            raise InputError(
                f"a word has {longest:,} characters and the limit is {MAX_WORD_CHARACTERS:,}; "
                "remove it, or put spaces between the words",
                path,
                line,
            )


def normalize_blocks(blocks: Iterable[TextBlock], normalizer: Normalizer) -> Corpus:
    """Normalise and number a stream of text."""
    chunker = ChunkNormalizer(normalizer)
    ids = np.concatenate([np.empty(0, np.int32), *map(chunker.number, blocks)])
    words = chunker.normalized[2:]
    renumbered = np.arange(1, len(RESERVED) + len(words), dtype=np.int32)
    renumbered[chunker.normalized.index(UNKNOWN)] = UNKNOWN_ID
    offsets = np.append(0, _words_before_line_ends(ids))
    text = TokenText([*RESERVED, *words], renumbered[ids[ids != LINE_END_ID]], offsets)
    return Corpus(text, chunker.raw_counts())


def normalize_lines(lines: Iterable[str], normalizer: Normalizer) -> TokenText:
    """The words of each string, as one sentence each, empty ones included."""
    text = "".join(line.replace("\n", " ").replace("\0", " ") + "\n" for line in lines)
    return normalize_blocks([TextBlock(text, Path("text"), 1)], normalizer).lines


def read_corpus(
    paths: Iterable[Source], normalizer: Normalizer, text_format: TextFormat | None = None
) -> Corpus:
    """Read and normalise files, which together must hold at least one word."""
    paths = list(paths)
    blocks = (block for path in paths for block in read_text(path, text_format or TextFormat()))
    corpus = normalize_blocks(blocks, normalizer)
    if not len(corpus.lines.ids):
        raise InputError(
            "is empty: it holds no words; give a text with one sentence on each line",
            ", ".join(map(str, paths)),
        )
    return corpus
