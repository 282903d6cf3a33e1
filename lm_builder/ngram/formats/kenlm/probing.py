"""KenLM's probing structure: one hash table for the units, and one for each order."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from lm_builder.ngram.formats.kenlm.backward import BackwardLevel
from lm_builder.ngram.formats.kenlm.hashes import Hashes, ngram_hashes, terminated, unit_hashes
from lm_builder.ngram.formats.kenlm.layout import PROBING_SPACE, buckets_for

_Words = NDArray[np.uint32]
_MAX_LOAD = 0.85


def probing_counts(levels: Sequence[BackwardLevel]) -> list[int]:
    """The counts that size the tables. Fillers take spare buckets, while those are plenty."""
    return [
        max(len(level) - len(level.fillers), int(len(level) / (PROBING_SPACE * _MAX_LOAD)) + 1)
        if level.fillers
        else len(level)
        for level in levels
    ]


def probing_parts(
    levels: Sequence[BackwardLevel], units: Sequence[str]
) -> Iterator[bytes | _Words]:
    """All that follows the header."""
    counts = probing_counts(levels)
    yield np.array([0, len(units)], np.uint32)
    # `<unk>` is whatever the table lacks.
    ids = np.arange(1, len(units), dtype=np.uint32)
    yield _table(unit_hashes(units)[1:], ids, ids[:0], buckets_for(counts[0]))
    hashes = np.arange(len(units), dtype=np.uint64)
    for depth, level in enumerate(levels):
        probability = np.minimum(level.log10_probability, 0).view(np.uint32)
        probability |= np.uint32(1 << 31)
        if depth + 1 < len(levels):
            # The sign is cleared where a longer n-gram ends in this one.
            is_suffix = np.zeros(len(level), np.bool_)
            is_suffix[levels[depth + 1].suffixes] = True
            probability ^= is_suffix.astype(np.uint32) << 31
        backoff = level.log10_backoff.view(np.uint32)
        if depth:
            hashes = ngram_hashes(hashes, level.suffixes, level.first_units)
            width = 3 if level is levels[-1] else 4
            yield _table(hashes, probability, backoff, buckets_for(counts[depth]), width)
        else:
            yield np.column_stack([probability, backoff])
            yield bytes(8)
    yield terminated(units)


def _table(hashes: Hashes, first: _Words, second: _Words, buckets: int, width: int = 3) -> _Words:
    """Rows of a hash and one or two values."""
    table = np.zeros((buckets, width), np.uint32)
    _insert(table, hashes, first, second)
    return table


@kernel
def _insert(table: _Words, hashes: Hashes, first: _Words, second: _Words) -> None:
    buckets = len(table)
    # One bit a bucket fits in the cache, where the table does not.
    taken = np.zeros(buckets // 8 + 1, np.uint8)
    for entry, key in enumerate(hashes):
        bucket = np.int64(key % np.uint64(buckets))
        while taken[bucket >> 3] >> (bucket & 7) & 1:
            bucket = bucket + 1 if bucket + 1 < buckets else np.int64(0)
        taken[bucket >> 3] |= 1 << (bucket & 7)
        table[bucket, 0], table[bucket, 1] = key, key >> np.uint64(32)
        table[bucket, 2] = first[entry]
        if len(second):
            table[bucket, 3] = second[entry]
