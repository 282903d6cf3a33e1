"""The one n-gram an order that `lmplz` tallies by its raw count when it estimates discounts.

Among few units, one n-gram moves the discounts by percents, so equal models need the same
choice. `lmplz` numbers units by first appearance and sorts n-grams from their last unit
backwards; the n-grams in question are the suffixes of the last one.
"""

from collections.abc import Iterator

import numpy as np

from corpora.reserved import RESERVED, SENTENCE_START_ID
from corpora.tokens import Ids, Offsets
from lm_builder.ngram.counting.windows import UnitStream


def last_ngram_counts(stream: UnitStream, order: int) -> dict[int, tuple[int, int]]:
    """By length, the raw count and the number of distinct left units of each suffix."""
    ranks = _ranks_by_first_appearance(stream)
    newest = int(ranks.argmax())
    last: list[int] = []
    for windows in _windows_ending_in(stream, newest, order):
        ranked = ranks[windows]
        for age in range(1, order):
            ranked = ranked[ranked[:, age] == ranked[:, age].max()]
        last = max(last, ranked[0].tolist())
    # What starts with <s> has a raw count anyway.
    lengths = range(1, min([*last, SENTENCE_START_ID].index(SENTENCE_START_ID) + 1, order))
    counts = dict.fromkeys(lengths, 0)
    lefts: dict[int, set[int]] = {length: set() for length in lengths}
    for windows in _windows_ending_in(stream, newest, order):
        for length in lengths:
            windows = windows[ranks[windows[:, length - 1]] == last[length - 1]]
            counts[length] += len(windows)
            lefts[length].update(np.unique(windows[:, length]).tolist())
    return {length: (counts[length], len(lefts[length])) for length in lengths}


def _ranks_by_first_appearance(stream: UnitStream) -> Offsets:
    """Numbers that sort like the ids of `lmplz`; -1 for a unit that does not occur."""
    ranks = np.full(stream.vocabulary_size, -1)
    ranks[: len(RESERVED)] = range(len(RESERVED))
    for block in stream.workspace.blocks(len(stream.ids)):
        ids = stream.ids[block]
        positions = np.flatnonzero((ranks < 0)[ids])
        units, first = np.unique(ids[positions], return_index=True)
        ranks[units] = len(RESERVED) + block.start + positions[first]
    return ranks


def _windows_ending_in(stream: UnitStream, unit: int, order: int) -> Iterator[Ids]:
    for block in stream.workspace.blocks(len(stream.ids)):
        windows = stream.windows(block, order)
        if len(positions := np.flatnonzero(windows[:, 0] == unit)):
            yield windows[positions]
