"""The one form of an n-gram model: a forward trie in flat arrays.

A model folder stores these arrays as they are, so they may come from a damaged file. Every index
that is read from them is therefore clamped before it is used.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.errors import InputError
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.memory.disk_arrays import copy_array, new_array
from corpora.support.memory.limit import give_back_memory
from corpora.tokens import Floats, Ids, Offsets, offsets_of

Weights = NDArray[np.float32]

MAX_ORDER = 100
MAX_NODES = 2**31 - 2
"""Nodes and text positions are numbered in 32 bits."""
NEVER = -100.0
"""The log10 probability of `<s>`, and of a unit that a model does not list."""
WEIGHT_SCALE = 1e7
"""Our ARPA files hold log10 weights to seven decimals."""
ABSENT = -1
"""The node of an n-gram that is not stored."""
ROOT = 0
"""The node with no history. The unigram of unit `u` is node `u + 1`."""
SUM_STRIDE = 16
"""Running sums are kept for one node in so many, which costs one byte an n-gram."""
_FEW_NODES = 1 << 20


class Trie(NamedTuple):
    """The root and then the n-grams, order by order, each order sorted by its unit ids.

    The last two arrays are links. They follow from the others, and are empty until `link` has run.
    """

    level_starts: Offsets
    """The first node of each order, and then the number of nodes."""
    tokens: Ids
    """The last unit of each n-gram."""
    log10_probability: Weights
    first_child: Ids
    """Node `i` below the top order is extended by `first_child[i]:first_child[i + 1]`."""
    log10_backoff: Weights
    """For each node below the top order."""
    suffix: Ids = np.zeros(0, np.int32)
    """The longest stored proper suffix of each n-gram: where it backs off to."""
    running_sums: Floats = np.zeros((0, 2))
    """For every `SUM_STRIDE`-th node, what its context and the next shorter one give to the
    siblings before it."""


@dataclass(frozen=True, eq=False)
class Level:
    """One order of a trie, numbered from 0, for work that goes order by order."""

    tokens: Ids
    first_child: Ids
    """Counted within the next order. Empty on the top order, as the back-off weights are."""
    log10_probability: Weights
    log10_backoff: Weights

    def __post_init__(self) -> None:
        # One type for each array, so that each kernel is compiled once.
        for name, array in vars(self).items():
            kind = np.float32 if name.startswith("log10") else np.int32
            object.__setattr__(self, name, np.ascontiguousarray(array, kind))

    def __len__(self) -> int:
        return len(self.tokens)

    def as_top(self) -> "Level":
        """The same n-grams, without children or back-off weights."""
        return replace(
            self, first_child=np.zeros(0, np.int32), log10_backoff=np.zeros(0, np.float32)
        )


def check_size(nodes: int) -> None:
    """Refuse more n-grams than can be numbered."""
    if nodes > MAX_NODES:
        raise InputError(f"the model has over {MAX_NODES:,} n-grams; prune it, or lower its order")


def new_trie(level_starts: Offsets, on_disk: bool) -> Trie:
    """The arrays for a trie of this shape, with no links."""
    contexts, nodes = level_starts[-2:].tolist()
    check_size(nodes)
    trie = Trie(
        level_starts,
        new_array(nodes, np.int32, on_disk),
        new_array(nodes, np.float32, on_disk),
        new_array(contexts + 1, np.int32, on_disk),
        new_array(contexts, np.float32, on_disk),
    )
    trie.first_child[[ROOT, -1]] = 1, nodes
    return trie


def join_levels(levels: list[Level], on_disk: bool = False) -> Trie:
    """Empty the list into a trie, so that a large model is never held twice."""
    trie = new_trie(offsets_of([len(level) for level in levels]) + 1, on_disk)
    for start, end in pairwise(trie.level_starts.tolist()):
        level = levels.pop(0)
        copy_array(level.tokens, trie.tokens[start:end])
        copy_array(level.log10_probability, trie.log10_probability[start:end])
        if levels:
            copy_array(level.first_child[:-1], trie.first_child[start:end], shift=end)
            copy_array(level.log10_backoff, trie.log10_backoff[start:end])
        del level
        if len(trie.tokens) > _FEW_NODES:
            give_back_memory()
    return trie


def sizes_of(trie: Trie) -> list[int]:
    """The number of n-grams of each order."""
    return list(np.diff(trie.level_starts).tolist())


def levels_of(trie: Trie) -> Iterator[Level]:
    """The orders of a trie, from the unigrams up."""
    for length, (start, end) in enumerate(pairwise(trie.level_starts.tolist()), 1):
        level = Level(
            trie.tokens[start:end],
            trie.first_child[start : end + 1] - end,
            trie.log10_probability[start:end],
            trie.log10_backoff[start:end],
        )
        yield level.as_top() if length == len(trie.level_starts) - 1 else level


def parents_of(first_child: Ids) -> Ids:
    """For each n-gram that extends one of these, the one that it extends."""
    return np.repeat(np.arange(len(first_child) - 1, dtype=np.int32), np.diff(first_child))


@lean_kernel
def children_of(first_child: Ids, child_tokens: Ids, node: int) -> tuple[int, int]:
    """The first node that extends `node`, and the end of them."""
    end = min(max(int(first_child[node + 1]), 0), len(child_tokens))
    return min(max(int(first_child[node]), 0), end), end


@lean_kernel
def first_at_least(tokens: Ids, low: int, high: int, token: int) -> int:
    """The first place from `low` whose token is not below `token`, or `high`."""
    while low < high:
        middle = (low + high) >> 1
        is_below = tokens[np.uint64(middle)] < token  # Unsigned, so no check for wrapping round.
        low, high = (middle + 1, high) if is_below else (low, middle)
    return low


@lean_kernel
def find_child(first_child: Ids, child_tokens: Ids, node: int, token: int) -> int:
    """The node that extends `node` by `token`, or `ABSENT`."""
    start, end = children_of(first_child, child_tokens, node)
    child = first_at_least(child_tokens, start, end, token)
    return child if child < end and child_tokens[child] == token else ABSENT


@lean_kernel
def suffix_of(suffix: Ids, node: int) -> int:
    """Where a node backs off to. That is always an earlier node, so backing off ends."""
    shorter = int(suffix[node])
    return shorter if 0 <= shorter < node else ROOT
