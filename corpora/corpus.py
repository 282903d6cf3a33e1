"""Raw text to normalised words, as integer arrays."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.interning import LINE_END_ID, TokenNumbers
from corpora.normalize import Normalizer
from corpora.reading.formats.sentences import TextFormat, read_text
from corpora.reading.in_memory import Source
from corpora.reading.lines import TextBlock
from corpora.reserved import RESERVED, UNKNOWN, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.memory.limit import check_memory
from corpora.tokens import Ids, Offsets, TokenText, run_positions

MAX_WORD_CHARACTERS = 1_000
BYTES_PER_CHUNK = 300
"""The memory that normalising takes for each distinct one."""
_FEW_CHUNKS = 1_000_000
_CHUNKER_UNKNOWN_ID = 1
_ID_SHIFT = len(RESERVED) - _CHUNKER_UNKNOWN_ID - 1


class RawChunks(NamedTuple):
    """Distinct space-separated chunks, one on each line, before and after normalising."""

    written: str
    normalized: str
    counts: Offsets


@dataclass(frozen=True)
class Corpus:
    """Normalised text with one sentence for each line read, empty ones included."""

    lines: TokenText
    chunks: Sequence[RawChunks]

    @cached_property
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
        self._chunk_lines: list[tuple[str, str, slice]] = []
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

    def chunks(self) -> list[RawChunks]:
        """The chunks that were new in each block, with how often they have occurred since."""
        counts = np.array(self._chunk_counts, np.int64)
        return [RawChunks(before, after, counts[ids]) for before, after, ids in self._chunk_lines]

    def _add_chunks(self, lines: str) -> None:
        if len(self._chunk_numbers) > _FEW_CHUNKS:
            needed = BYTES_PER_CHUNK * len(self._chunk_numbers)
            check_memory(needed, "holding the words read so far")
        normalized = self._normalizer.normalize(lines)
        ids, new_words = self._word_numbers.number(normalized)
        self.normalized += new_words.split("\n")[:-1]
        ends, first = _words_before_line_ends(ids) + len(self._words), len(self._chunk_counts)
        self._chunk_lines.append((lines, normalized, slice(first, first + len(ends))))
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

    def numbered() -> Iterator[TokenText]:
        for ids in map(chunker.number, blocks):
            words = ids[ids != LINE_END_ID]
            words = np.where(words == _CHUNKER_UNKNOWN_ID, UNKNOWN_ID, words + _ID_SHIFT)
            yield TokenText((), words, np.append(0, _words_before_line_ends(ids)))

    text = TokenText.of_blocks((), numbered())
    vocabulary = [*RESERVED, *chunker.normalized[_CHUNKER_UNKNOWN_ID + 1 :]]
    return Corpus(TokenText(vocabulary, text.ids, text.offsets), chunker.chunks())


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
    check_has_words(len(corpus.lines.ids), paths)
    return corpus


def check_has_words(words: int, paths: Iterable[object]) -> None:
    """Refuse files that together hold no word."""
    if not words:
        raise InputError(
            "is empty: it holds no words; give a text with one sentence on each line",
            ", ".join(map(str, paths)),
        )
