"""A hash table from a context's node and a unit to the node of their n-gram."""

import numpy as np

from corpora.support.kernels.compiled import kernel
from corpora.support.kernels.intrinsics import prefetch
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids
from lm_builder.ngram.trie import ROOT

_SLOTS_A_NODE = 1.6
_NODES_AHEAD = 16
PARENT, TOKEN, NODE = range(3)
TABLE_BYTES_PER_NODE = 20


def empty_table(nodes: int) -> Ids:
    """A row for each slot. A free one has the root as its node."""
    return np.zeros((int(_SLOTS_A_NODE * nodes) + 1, 3), np.int32)


@lean_kernel
def _first_slot(table: Ids, parent: int, token: int) -> np.uint64:
    """Where the search for an n-gram starts."""
    key = (np.uint64(parent) << np.uint64(32) | np.uint64(token)) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ key >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return (key >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)


@lean_kernel
def expect_search(table: Ids, parent: int, token: int) -> None:
    """Start to load the slot that `slot_of` will read first."""
    prefetch(table, _first_slot(table, parent, token) * np.uint64(table.shape[1]))


@lean_kernel
def slot_of(table: Ids, parent: int, token: int) -> np.uint64:
    """The slot that holds an n-gram, or else the free one where it belongs."""
    slot = _first_slot(table, parent, token)
    while table[slot, NODE] != ROOT and (
        table[slot, PARENT] != parent or table[slot, TOKEN] != token
    ):
        slot = slot + np.uint64(1) if slot + np.uint64(1) < len(table) else np.uint64(0)
    return slot


@lean_kernel
def insert(table: Ids, parent: int, token: int, node: int) -> None:
    """Enter an n-gram that the table lacks."""
    slot = slot_of(table, parent, token)
    table[slot, PARENT], table[slot, TOKEN], table[slot, NODE] = parent, token, node


@kernel
def fill_table(table: Ids, parent: Ids, tokens: Ids, first_node: int) -> None:
    """Enter the n-grams from `first_node` on."""
    for node in range(first_node, len(parent)):
        coming = min(node + _NODES_AHEAD, len(parent) - 1)
        expect_search(table, parent[coming], tokens[coming])
        insert(table, parent[node], tokens[node], node)
