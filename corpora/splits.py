"""Repeatable dev and test splits, samples, and the overlap between two texts."""

from hashlib import blake2b
from itertools import compress, pairwise

import numpy as np

from corpora.interning import Hashes, scramble
from corpora.support.errors import InputError
from corpora.support.memory.disk_arrays import array_blocks
from corpora.tokens import Mask, TokenText, offsets_of

MIN_DISTINCT_SENTENCES = 3
_USUAL_SHARE, _LARGEST_SHARE = 0.05, 0.1
_FLOOR, _CAP = 100, 10_000
_STRETCHES = 64
_CACHED_TOKENS = 1 << 16


def hold_out(
    text: TokenText, dev: bool, test: bool, seed: int
) -> tuple[TokenText, TokenText | None, TokenText | None]:
    """Part a text into train, dev and test, with all copies of a sentence on one side.

    The choice depends on the words and the seed, not on the order of sentences. The parts share
    the vocabulary of `text`, so train's lists words that do not occur in it.
    """
    if not (dev or test):
        return text, None, None
    in_dev, in_test = held_out_sentences(sentence_hashes(text), dev, test, seed)
    return (
        text.select(~(in_dev | in_test)),
        text.select(in_dev) if dev else None,
        text.select(in_test) if test else None,
    )


def held_out_sentences(hashes: Hashes, dev: bool, test: bool, seed: int) -> tuple[Mask, Mask]:
    """Which sentences `hold_out` takes for dev, and which for test."""
    hashes = scramble(hashes ^ np.frombuffer(_digest(str(seed)), "<u8"))
    kinds, copies = np.unique(hashes, return_counts=True)
    if len(copies) < MIN_DISTINCT_SENTENCES:
        raise InputError(
            f"holding out dev and test text takes at least {MIN_DISTINCT_SENTENCES} different "
            f"sentences and the training text has {len(copies)}; put one sentence on each line, "
            "add text, or name `dev` and `test` files"
        )
    size = _held_out_size(len(copies))
    # A sentence so common that it would swamp a held-out part is taken last.
    order = np.argsort(copies > np.median(copies) * (1 + size * _USUAL_SHARE), kind="stable")
    for_test, for_dev = kinds[order[:size]], kinds[order[size : 2 * size]]
    return among(hashes, for_dev) & dev, among(hashes, for_test) & test


def among(hashes: Hashes, few: Hashes) -> Mask:
    """Which of many hashes are among a few, of which there is at least one."""
    few = np.sort(few)
    found = [few.take(few.searchsorted(part), mode="clip") == part for part in array_blocks(hashes)]
    return np.concatenate([np.zeros(0, np.bool_), *found])


def consecutive(text: TokenText, sizes: list[int]) -> list[TokenText]:
    """Part a text into runs of so many sentences."""
    return [text.part(first, end) for first, end in pairwise(offsets_of(sizes).tolist())]


def shared_fraction(train: Hashes, test: Hashes) -> float:
    """The share of test sentences that are also in train, 0 to 1."""
    return float(np.isin(test, train[among(train, test)]).mean()) if len(test) else 0.0


def in_stretches(text: TokenText, share: float, stretches: int = _STRETCHES) -> Mask:
    """Which sentences make up about this share of the tokens, in evenly spread stretches.

    Neighbouring sentences are more alike than new text is, so they stay together.
    """
    tokens = max(len(text.ids), 1)
    places = (starts * stretches / tokens % 1 for starts in array_blocks(text.offsets[:-1]))
    return np.concatenate([np.zeros(0, np.bool_), *(place < share for place in places)])


def sample_of(text: TokenText, tokens: float) -> TokenText:
    """About so many tokens of a text."""
    return (
        text if len(text.ids) <= tokens else text.select(in_stretches(text, tokens / len(text.ids)))
    )


def sentence_hashes(text: TokenText) -> Hashes:
    """A 64-bit hash of each sentence's words, the same in any vocabulary and on any machine."""
    is_used = text.counts() > 0
    word_hashes = np.zeros(len(text.vocabulary), np.uint64)
    digests = b"".join(map(_digest, compress(text.vocabulary, is_used.tolist())))
    word_hashes[is_used] = np.frombuffer(digests, "<u8")

    def hashed(block: TokenText) -> Hashes:
        positions = np.arange(len(block.ids)) - np.repeat(block.offsets[:-1], block.lengths)
        sums = np.zeros(len(block.ids) + 1, np.uint64)
        np.cumsum(scramble(word_hashes.take(block.ids) + positions.view(np.uint64)), out=sums[1:])
        return np.diff(sums[block.offsets])

    return np.concatenate(list(map(hashed, text.blocks(_CACHED_TOKENS))))


def _held_out_size(distinct: int) -> int:
    floor = min(_FLOOR, int(distinct * _LARGEST_SHARE))
    return min(_CAP, max(1, floor, int(distinct * _USUAL_SHARE)))


def _digest(word: str) -> bytes:
    return blake2b(word.encode(), digest_size=8).digest()
