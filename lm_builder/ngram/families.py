"""Making one order of a trie from n-grams that come in any sequence."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Ids, Offsets


class Families(NamedTuple):
    """Distinct n-grams, sorted by their parent and then by their last unit."""

    first_child: Ids
    """For each node of the order below, and then the number of n-grams."""
    tokens: Ids
    as_given: bool
    """Whether they came distinct and sorted."""


def sorting_bytes(count: int, parents: int) -> int:
    """The memory that `families_of` takes."""
    return 12 * count + 4 * parents


def families_of(blocks: Iterable[tuple[Ids, Ids]], count: int, parents: int) -> Families:
    """Sort `count` n-grams, given in blocks of their parents and their last units."""
    keys, filled, as_given = np.empty(count, np.int64), 0, True
    for block in blocks:
        as_given &= _append_keys(*block, keys, filled)
        filled += len(block[0])
    if not as_given:
        keys.sort()
    first_child, tokens = np.zeros(parents + 1, np.int32), np.empty(count, np.int32)
    return Families(first_child, tokens[: _split_keys(keys, first_child, tokens)], as_given)


@kernel
def _append_keys(parents: Ids, tokens: Ids, keys: Offsets, filled: int) -> bool:
    """Returns whether each key is above the one before it."""
    last, rising = keys[filled - 1] if filled else -1, True
    for row in range(len(parents)):
        keys[filled + row] = key = np.int64(parents[row]) << 32 | tokens[row]
        last, rising = key, rising & (key > last)
    return rising


@kernel
def _split_keys(keys: Offsets, first_child: Ids, tokens: Ids) -> int:
    """Returns the number of distinct keys."""
    count, last = 0, -1
    for key in keys:
        tokens[count] = key & 0xFFFFFFFF
        count += key != last
        first_child[(key >> 32) + 1], last = count, key
    for parent in range(1, len(first_child)):
        first_child[parent] = max(first_child[parent], first_child[parent - 1])
    return count
