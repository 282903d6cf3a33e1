"""A tree of the prefixes of some sequences, in arrays that kernels can walk."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Floats, Ids, Offsets, offsets_of

TOP = 0
"""The node of the empty prefix."""


class PrefixTree(NamedTuple):
    """One node a prefix. `find_child(first_child, symbols, node, symbol)` steps down."""

    symbols: Ids
    first_child: Ids
    members: Ids
    """The numbers of the sequences, in sorted order."""
    spans: Ids
    """Three places in `members` a node. From the first to the last lie the sequences that have
    this prefix, and from the first to the second those that are nothing more."""


def prefix_tree(sequences: Sequence[bytes] | Sequence[tuple[int, ...]]) -> PrefixTree:
    """The tree of these sequences, which may repeat."""
    members = sorted(range(len(sequences)), key=sequences.__getitem__)
    offsets = offsets_of([len(sequences[member]) for member in members])
    symbols = np.fromiter(chain.from_iterable(map(sequences.__getitem__, members)), np.int32)
    node_symbols, first_child, spans = _grow(symbols, offsets)
    return PrefixTree(node_symbols, first_child, np.array(members, np.int32), spans)


@kernel
def _grow(symbols: Ids, offsets: Offsets) -> tuple[Ids, Ids, Ids]:
    room = len(symbols) + 2
    node_symbols, first_child = np.zeros(room, np.int32), np.zeros(room, np.int32)
    spans, depth = np.zeros((room, 3), np.int32), np.zeros(room, np.int32)
    spans[TOP, 2] = len(offsets) - 1
    node, nodes = 0, 1
    while node < nodes:
        first_child[node] = nodes
        spans[node, 1] = spans[node, 0]
        for member in range(spans[node, 0], spans[node, 2]):
            place = offsets[member] + depth[node]
            if place == offsets[member + 1]:
                spans[node, 1] = member + 1
                continue
            if nodes == first_child[node] or node_symbols[nodes - 1] != symbols[place]:
                node_symbols[nodes], depth[nodes] = symbols[place], depth[node] + 1
                spans[nodes, 0] = member
                nodes += 1
            spans[nodes - 1, 2] = member + 1
        node += 1
    first_child[nodes] = nodes
    return node_symbols[:nodes].copy(), first_child[: nodes + 1].copy(), spans[:nodes].copy()


@kernel
def highest_below(tree: PrefixTree, values: Floats) -> Floats:
    """For each node, the highest value of the sequences that have its prefix."""
    highest = np.full(len(tree.symbols), -np.inf)
    for node in range(len(highest)):
        for place in range(tree.spans[node, 0], tree.spans[node, 2]):
            highest[node] = max(highest[node], values[tree.members[place]])
    return highest
