"""Raw text to normalised words, as integer arrays."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice, pairwise
from pathlib import Path

import numpy as np

from corpora.errors import InputError
from corpora.formats import TextFormat, read_text
from corpora.lines import TextBlock
from corpora.normalize import Normalizer
from corpora.tokens import Ids, TokenText, offsets_of

MAX_WORD_CHARACTERS = 1_000
_LINE_END = b"\0"  # Readers refuse NUL, so it is free to stand for a line end.
_SLICE_BYTES = 1 << 15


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
    """Numbers the space-separated chunks of a text, and normalises each distinct one once."""

    def __init__(self, normalizer: Normalizer):
        self._normalizer = normalizer
        self._chunk_ids = defaultdict(count(1).__next__, {_LINE_END: 0})
        self.normalized = [""]
        """The words of each chunk, parted by spaces."""

    @property
    def chunks(self) -> list[str]:
        """Each chunk as it stood in the text."""
        return _decode_lines(self._chunk_ids).split("\n")

    def number(self, block: TextBlock) -> Ids:
        """The id of each chunk in a block, and 0 for each line end."""
        ids = np.fromiter(map(self._chunk_ids.__getitem__, _split_chunks(block.text)), np.int32)
        known = len(self.normalized)
        new = list(islice(reversed(self._chunk_ids), len(self._chunk_ids) - known))[::-1]
        if new:
            self.normalized += self._normalizer.normalize(_decode_lines(new)).split("\n")
            if max(map(len, self.normalized[known:])) > MAX_WORD_CHARACTERS:
                self._refuse_long_words(block, ids, known)
        return ids

    def _refuse_long_words(self, block: TextBlock, ids: Ids, first_new: int) -> None:
        for chunk, words in enumerate(self.normalized[first_new:], first_new):
            if len(words) > MAX_WORD_CHARACTERS:
                lines_before = int(np.count_nonzero(ids[: np.argmax(ids == chunk)] == 0))
                check_word_lengths(words, block.path, block.line_number(lines_before))


def _split_chunks(text: str) -> Iterator[bytes]:
    """Bytes hash faster than strings, and small slices keep them in the processor's cache."""
    data = text.encode(errors="surrogatepass").replace(b"\n", b" %b " % _LINE_END)
    cuts = [0]
    while cuts[-1] < len(data):
        cuts.append(data.find(b" ", cuts[-1] + _SLICE_BYTES) + 1 or len(data))
    return chain.from_iterable(data[start:end].split() for start, end in pairwise(cuts))


def _decode_lines(chunks: Iterable[bytes]) -> str:
    return b"\n".join(chunks).decode(errors="surrogatepass")


def check_word_lengths(words: str, path: Path, line: int) -> None:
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
    line_lengths = np.diff(np.flatnonzero(ids == 0), prepend=-1)
    chunks = TokenText(chunker.chunks, ids, offsets_of(line_lengths))
    table = TokenText.from_sentences(
        words.split(" ") if words else () for words in chunker.normalized
    )
    raw_counts = dict(zip(chunks.vocabulary[1:], chunks.counts()[1:].tolist(), strict=True))
    return Corpus(chunks.expand(table), Counter(raw_counts))


def normalize_lines(lines: Iterable[str], normalizer: Normalizer) -> TokenText:
    """The words of each string, as one sentence each, empty ones included."""
    text = "".join(line.replace("\n", " ").replace("\0", " ") + "\n" for line in lines)
    return normalize_blocks([TextBlock(text, Path("text"), 1)], normalizer).lines


def read_corpus(
    paths: Iterable[Path], normalizer: Normalizer, text_format: TextFormat | None = None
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
