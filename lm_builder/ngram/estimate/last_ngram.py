"""The one n-gram an order that `lmplz` tallies by its raw count when it estimates discounts.

Among few units, one n-gram moves the discounts by percents, so equal models need the same
choice. `lmplz` numbers units by first appearance and sorts n-grams from their last unit
backwards; the n-grams in question are the suffixes of the last one.
"""

from collections.abc import Iterator

import numpy as np

from corpora.reserved import RESERVED, SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.memory.disk_arrays import array_blocks
from corpora.tokens import Ids, Offsets, TokenText
from lm_builder.ngram.scoring import padded_ids

_STRETCH = 1 << 16


def last_ngram_counts(text: TokenText, order: int) -> dict[int, tuple[int, int]]:
    """By length, the raw count and the number of distinct left units of each suffix."""
    ranks = _ranks_by_first_appearance(text)
    newest = int(ranks.argmax())
    last: list[int] = []
    for windows in _windows_ending_in(text, newest, order):
        ranked = ranks[windows]
        for age in range(1, order):
            ranked = ranked[ranked[:, age] == ranked[:, age].max()]
        last = max(last, ranked[0].tolist())
    # What starts with <s> has a raw count anyway.
    lengths = range(1, min([*last, SENTENCE_START_ID].index(SENTENCE_START_ID) + 1, order))
    counts = dict.fromkeys(lengths, 0)
    lefts: dict[int, set[int]] = {length: set() for length in lengths}
    for windows in _windows_ending_in(text, newest, order):
        for length in lengths:
            windows = windows[ranks[windows[:, length - 1]] == last[length - 1]]
            counts[length] += len(windows)
            lefts[length].update(np.unique(windows[:, length]).tolist())
    return {length: (counts[length], len(lefts[length])) for length in lengths}


def _ranks_by_first_appearance(text: TokenText) -> Offsets:
    """Numbers that sort like the ids of `lmplz`; -1 for a unit that does not occur."""
    ranks = np.full(len(text.vocabulary), np.iinfo(np.int64).max)
    ranks[: len(RESERVED)] = range(len(RESERVED))
    is_unseen, start = ranks >= len(RESERVED), len(RESERVED)
    for ids in array_blocks(text.ids):
        for first in range(0, len(ids), _STRETCH):
            stretch = ids[first : first + _STRETCH]
            positions = np.flatnonzero(is_unseen.take(stretch, mode="clip"))
            np.minimum.at(ranks, stretch[positions], start + first + positions)
            is_unseen[stretch[positions]] = False
        start += len(ids)
    ranks[is_unseen] = -1
    return ranks


def _windows_ending_in(text: TokenText, unit: int, order: int) -> Iterator[Ids]:
    """For each place of a unit, that unit and those before it, newest first."""
    for block in text.blocks(_STRETCH):
        if len(block) and (unit == SENTENCE_END_ID or unit in block.ids):
            padded = padded_ids(block)
            places = np.flatnonzero(padded == unit)[:, None] - np.arange(order)
            yield padded.take(places, mode="clip")
