"""Telling copied text from short sentences that people say again and again."""

import numpy as np
from numpy.typing import NDArray

from corpora.interning import Hashes, scramble
from corpora.support.memory.disk_arrays import array_blocks
from corpora.tokens import Offsets

LONG_SENTENCE_WORDS = 5
"""From this length on, a sentence that comes again is taken for a copy."""


def passage_keys(hashes: Hashes, lengths: Offsets) -> Hashes:
    """A key for each sentence that only its copies share.

    A long sentence stands for itself. A short one is a copy only if all that leads up to it,
    from the last long sentence on, is a copy too.
    """
    places = np.arange(len(hashes))
    starts = np.maximum.accumulate(np.where(lengths >= LONG_SENTENCE_WORDS, places, 0))
    sums = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(scramble(hashes + (places - starts).astype(np.uint64)), out=sums[1:])
    keys: Hashes = sums[1:] - sums[starts]
    return keys


def copied_passages(hashes: Hashes, lengths: Offsets) -> NDArray[np.bool_]:
    """The sentences that are copies of earlier ones."""
    seen, keys = SeenKeys(), passage_keys(hashes, lengths)
    return np.concatenate([np.zeros(0, np.bool_), *map(seen.repeats, array_blocks(keys))])


def beyond_one_copy(hashes: Hashes, lengths: Offsets) -> NDArray[np.bool_]:
    """The sentences to drop if the whole text is there several times, in whatever order.

    The usual long sentence tells how many times, and each sentence keeps that share of its count.
    """
    of_long = np.unique(hashes[lengths >= LONG_SENTENCE_WORDS], return_counts=True)[1]
    copies = int(np.median(of_long)) if len(of_long) else 1
    surplus = np.zeros(len(hashes), np.bool_)
    if copies > 1:
        order, counts = np.argsort(hashes, kind="stable"), np.unique(hashes, return_counts=True)[1]
        first_surplus = np.cumsum(counts) - counts + -(-counts // copies)
        surplus[order] = np.arange(len(hashes)) >= np.repeat(first_surplus, counts)
    return surplus


class SeenKeys:
    """A set of keys, at eight bytes each: sorted runs that merge as they grow."""

    def __init__(self) -> None:
        self._runs: list[Hashes] = []

    def repeats(self, keys: Hashes) -> NDArray[np.bool_]:
        """Which keys came before, in this call or an earlier one."""
        new, first = np.unique(keys, return_index=True)
        for run in self._runs:
            is_new = run.take(np.searchsorted(run, new), mode="clip") != new
            new, first = new[is_new], first[is_new]
        while self._runs and len(self._runs[-1]) <= 2 * len(new):
            new = np.concatenate([self._runs.pop(), new])
            new.sort(kind="stable")
        if len(new):
            self._runs.append(new)
        repeated = np.ones(len(keys), bool)
        repeated[first] = False
        return repeated
