"""Choosing the sentences most like an in-domain text, by cross-entropy difference.

The method is Moore and Lewis's (2010). The two models are unigrams over pieces of words, which
select better from agglutinative text than longer n-grams do, and need one pass to train.
"""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from corpora.cleaning.causes import Cause, Tally
from corpora.reading.lines import read_blocks
from corpora.reserved import RESERVED
from corpora.support.files import unfinished
from corpora.tokens import Floats, Offsets, TokenText
from corpora.word_list import WordList

_FIRST_LETTERS, _LATER_LETTERS = 4, 3
_BUCKETS = 1 << 21
"""Pieces are counted by their hash, so that memory does not grow with the text."""
_ADDED_COUNT = 0.5


class Likeness:
    """Give it all of the text to choose from, with `count`, before asking for `scores`."""

    def __init__(self, in_domain: TokenText):
        self._in_domain, self._pool = np.zeros((2, _BUCKETS))
        _count(in_domain, self._in_domain)

    def count(self, words: TokenText) -> None:
        """Take in a part of the text to choose from."""
        _count(words, self._pool)

    def scores(self, words: TokenText) -> Floats:
        """One for each sentence; higher is more like the domain."""
        gains, pieces = np.zeros((2, len(words.vocabulary)))
        scale = self._in_domain.sum() / self._pool.sum()
        for used, table in _hashed_pieces(words.vocabulary, words.counts()):
            expected = self._pool[table.ids] * scale
            ratios = (self._in_domain[table.ids] + _ADDED_COUNT) / (expected + _ADDED_COUNT)
            gains[used], pieces[used] = table.sum_by_sentence(np.log(ratios)), table.lengths
        return np.concatenate(
            [
                part.sum_by_sentence(gains[part.ids]) / (part.sum_by_sentence(pieces[part.ids]) + 1)
                for part in words.blocks()
            ]
        )


def in_pieces(words: TokenText) -> TokenText:
    """Each word cut every few letters: a stand-in for morphs that needs no training."""
    listed = zip(words.vocabulary, words.counts().tolist(), strict=True)
    return words.expand(TokenText.from_sentences(_pieces(word) if n else () for word, n in listed))


def best_share(scores: Floats, share: float) -> NDArray[np.bool_]:
    """Marks this share of the sentences, and at least one."""
    kept = np.zeros(len(scores), bool)
    kept[np.argsort(-scores, kind="stable")[: max(1, round(share * len(scores)))]] = True
    return kept


def select_from_stream(
    blocks: Iterable[str], in_domain: TokenText, share: float, tally: Tally
) -> Iterator[str]:
    """Select among clean lines, which wait in a temporary file. Their order is kept."""
    with unfinished(Path(tempfile.mkdtemp(prefix="lm-builder-"))) as folder:
        spool = folder / "pool.txt"
        with spool.open("wb") as stream:
            stream.writelines(block.encode() for block in blocks)

        def read_again() -> Iterator[list[str]]:
            return (block.text[:-1].split("\n") for block in read_blocks(spool))

        likeness = Likeness(in_domain)
        for lines in read_again():
            likeness.count(_words(lines))
        scores = [likeness.scores(_words(lines)) for lines in read_again()]
        verdicts = iter(best_share(np.concatenate([[], *scores]), share))
        for lines in read_again():
            kept = []
            for line, is_kept in zip(lines, verdicts, strict=False):
                if is_kept:
                    kept.append(line + "\n")
                else:
                    tally.count(Cause.UNSELECTED, line, words=line.count(" ") + 1)
                    tally.count_output(line + "\n", -1)
            yield "".join(kept)


def _pieces(word: str) -> Sequence[str]:
    if word in RESERVED:
        return [word]
    starts = range(_FIRST_LETTERS, len(word), _LATER_LETTERS)
    return [f" {word[:_FIRST_LETTERS]}", *(word[at : at + _LATER_LETTERS] for at in starts)]


def _count(words: TokenText, totals: Floats) -> None:
    counts = words.counts()
    for used, table in _hashed_pieces(words.vocabulary, counts):
        np.add.at(totals, table.ids, np.repeat(counts[used].astype(np.float64), table.lengths))


def _hashed_pieces(
    vocabulary: Sequence[str], counts: Offsets
) -> Iterator[tuple[Offsets, TokenText]]:
    """Blocks of the words that occur, each word with the buckets of its pieces."""
    used = np.flatnonzero(counts)
    words = WordList.of(vocabulary).take(used)
    for block in words.blocks():
        pieces = TokenText.from_sentences(map(_pieces, words[block]))
        buckets = [crc32(piece.encode()) % _BUCKETS for piece in pieces.vocabulary]
        yield used[block], TokenText((), np.array(buckets, np.int32)[pieces.ids], pieces.offsets)


def _words(lines: Iterable[str]) -> TokenText:
    return TokenText.from_sentences(line.split(" ") for line in lines)
