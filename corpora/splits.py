"""Repeatable dev and test splits, and the overlap between two texts."""

from hashlib import blake2b

import numpy as np

from corpora.interning import Hashes, scramble
from corpora.support.errors import InputError
from corpora.tokens import TokenText

MIN_DISTINCT_SENTENCES = 3
_USUAL_SHARE, _LARGEST_SHARE = 0.05, 0.1
_FLOOR, _CAP = 100, 10_000


def hold_out(
    text: TokenText, dev: bool, test: bool, seed: int
) -> tuple[TokenText, TokenText | None, TokenText | None]:
    """Part a text into train, dev and test, with all copies of a sentence on one side.

    The choice depends on the words and the seed, not on the order of sentences. The parts share
    the vocabulary of `text`, so train's lists words that do not occur in it.
    """
    if not (dev or test):
        return text, None, None
    hashes = scramble(sentence_hashes(text) ^ np.frombuffer(_digest(str(seed)), "<u8"))
    _, kind_of_sentence, copies = np.unique(hashes, return_inverse=True, return_counts=True)
    if len(copies) < MIN_DISTINCT_SENTENCES:
        raise InputError(
            f"holding out dev and test text takes at least {MIN_DISTINCT_SENTENCES} different "
            f"sentences and the training text has {len(copies)}; put one sentence on each line, "
            "add text, or name `dev` and `test` files"
        )
    size = _held_out_size(len(copies))
    # A sentence so common that it would swamp a held-out part is taken last.
    order = np.argsort(copies > np.median(copies) * (1 + size * _USUAL_SHARE), kind="stable")
    in_test = np.isin(kind_of_sentence, order[:size]) & test
    in_dev = np.isin(kind_of_sentence, order[size : 2 * size]) & dev
    return (
        text.select(~(in_dev | in_test)),
        text.select(in_dev) if dev else None,
        text.select(in_test) if test else None,
    )


def consecutive(text: TokenText, sizes: list[int]) -> list[TokenText]:
    """Part a text into runs of so many sentences."""
    ends = np.cumsum(sizes)
    return [text.select(np.arange(end - size, end)) for size, end in zip(sizes, ends, strict=True)]


def shared_fraction(train: TokenText, test: TokenText) -> float:
    """The share of test sentences that are also in train, 0 to 1."""
    if not len(test):
        return 0.0
    shared = np.isin(sentence_hashes(test), sentence_hashes(train))
    return float(shared.mean())


def sentence_hashes(text: TokenText) -> Hashes:
    """A 64-bit hash of each sentence's words, the same in any vocabulary and on any machine."""
    used = np.flatnonzero(text.counts())
    word_hashes = np.zeros(len(text.vocabulary), np.uint64)
    digests = b"".join([_digest(text.vocabulary[word]) for word in used.tolist()])
    word_hashes[used] = np.frombuffer(digests, "<u8")
    positions = np.arange(len(text.ids)) - np.repeat(text.offsets[:-1], text.lengths)
    sums = np.zeros(len(text.ids) + 1, np.uint64)
    np.cumsum(scramble(word_hashes[text.ids] + positions.view(np.uint64)), out=sums[1:])
    return np.diff(sums[text.offsets])


def _held_out_size(distinct: int) -> int:
    floor = min(_FLOOR, int(distinct * _LARGEST_SHARE))
    return min(_CAP, max(1, floor, int(distinct * _USUAL_SHARE)))


def _digest(word: str) -> bytes:
    return blake2b(word.encode(), digest_size=8).digest()
