"""The exact probability that the next unit starts with some letters.

Units are numbered in spelling order, so those with one prefix are a range of ids, and so are the
n-grams that a context lists for them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.lean_kernels import lean_kernel
from lm_builder.ngram.stepping import listed_mass, plain
from lm_builder.ngram.trie import MAX_ORDER, ROOT, Trie, children_of, first_at_least, suffix_of

Records = NDArray[Any]

_REMEMBERED = np.dtype([("key", "i8"), ("mass", "f8")])
_WAITING = np.dtype(
    [("key", "i8"), ("own", "f8"), ("below", "f8"), ("backoff", "f8"), ("skipped", "f8")]
)
_MEMO_BITS = 16
_FEWEST_CHILDREN_TO_REMEMBER = 6
_NO_KEY = -1
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


class MassMemo(NamedTuple):
    """One thread's memory of recent results. It never changes a result."""

    remembered: Records
    waiting: Records
    """The contexts on the way down, each of which waits for the mass of the next shorter one."""


def new_memo() -> MassMemo:
    """A memo that holds nothing yet."""
    remembered = np.zeros(1 << _MEMO_BITS, _REMEMBERED)
    remembered["key"] = _NO_KEY
    return MassMemo(remembered, np.zeros(MAX_ORDER, _WAITING))


@lean_kernel
def slot_of(key: int, bits: int) -> int:
    """The place of a key in a table of `2 ** bits` places."""
    return int(np.int64((np.uint64(key) * _SCRAMBLER) >> np.uint64(64 - bits)))


@lean_kernel
def prefix_mass(
    trie: Trie, memo: MassMemo, state: int, first_unit: int, end_unit: int, prefix: int
) -> tuple[int, float, float]:
    """What a state gives to a range of units, which has the number `prefix`.

    Returns the longest context that lists any of them, the back-off weight of getting there, and
    their mass in that context. Histories that differ only further back are thus seen to be alike.
    """
    context, listing, to_listing, depth = state, ROOT, 1.0, 0
    mass = 0.0
    while depth < MAX_ORDER:
        start, end = children_of(trie.first_child, trie.tokens, context)
        key = _NO_KEY
        if not depth:
            listing = context
        if end - start >= _FEWEST_CHILDREN_TO_REMEMBER:
            key = context << 32 | prefix
            known = memo.remembered[slot_of(key, _MEMO_BITS)]
            if known.key == key:
                mass = known.mass
                break
        if context == ROOT:
            start, end = first_unit + 1, end_unit + 1
        else:
            start = first_at_least(trie.tokens, start, end, first_unit)
            end = first_at_least(
                trie.tokens, start, min(end, start + end_unit - first_unit), end_unit
            )
        backoff = plain(trie.log10_backoff[context])
        if start < end:
            waiting = memo.waiting[depth]
            waiting.own, waiting.below = listed_mass(trie, context, start, end)
            waiting.key, waiting.backoff, waiting.skipped = key, backoff, 1.0
            depth += 1
        elif depth:
            memo.waiting[depth - 1].skipped *= backoff
        else:
            to_listing *= backoff
        if context == ROOT:
            break
        context = suffix_of(trie.suffix, context)
    for level in range(depth - 1, -1, -1):
        waiting = memo.waiting[level]
        mass = waiting.own + waiting.backoff * max(waiting.skipped * mass - waiting.below, 0.0)
        if waiting.key != _NO_KEY:
            known = memo.remembered[slot_of(waiting.key, _MEMO_BITS)]
            known.key, known.mass = waiting.key, mass
    return listing, to_listing, mass
