"""The layout of an n-gram model: a forward trie, stored as one level of arrays an order."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from corpora.support.compiled import inline_kernel
from corpora.tokens import Ids
from lm_builder.ngram.counting.storage import Column, Workspace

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


@dataclass(frozen=True, eq=False)
class Level:
    """The n-grams of one order, sorted by their ids from first to last. Level 1 has every unit."""

    tokens: Ids
    """The last unit of each n-gram."""
    first_child: Ids
    """N-gram `i` is extended by `first_child[i]:first_child[i + 1]` of the next level.

    Empty on the top level.
    """
    log10_probability: Weights
    log10_backoff: Weights
    """Empty on the top level."""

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


@dataclass(frozen=True, eq=False)
class StoredLevel:
    """A `Level` that may be in temporary files."""

    tokens: Column
    first_child: Column
    log10_probability: Column
    log10_backoff: Column

    @classmethod
    def empty(cls, workspace: Workspace) -> "StoredLevel":
        """A level to append to."""
        return cls(*map(workspace.column, (np.int32, np.int32, np.float32, np.float32)))

    def __len__(self) -> int:
        return len(self.tokens)

    def mapped(self) -> Level:
        """The same level as arrays."""
        return Level(*(column.mapped() for column in vars(self).values()))


def parents_of(first_child: Ids) -> Ids:
    """For each n-gram of the next level, the n-gram that it extends."""
    return np.repeat(np.arange(len(first_child) - 1, dtype=np.int32), np.diff(first_child))


@inline_kernel
def find_child(first_child: Ids, child_tokens: Ids, node: int, token: int) -> int:
    """The node that extends `node` by `token`, or `ABSENT`."""
    low, end = np.int64(first_child[node]), np.int64(first_child[node + 1])
    high = end
    while low < high:
        middle = (low + high) >> 1
        if child_tokens[middle] < token:
            low = middle + 1
        else:
            high = middle
    return low if low < end and child_tokens[low] == token else ABSENT  # type: ignore[return-value]
