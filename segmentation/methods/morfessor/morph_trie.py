"""Morphs in a trie. Its edges are a hash table, and a node is the slot of its edge."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids, Offsets
from segmentation.methods.morfessor.batch import WordBatch

Edges = NDArray[Any]

NO_MORPH = ROOT = -1
_CODE_POINTS = 0x110000
_MIXER = 0x9E3779B97F4A7C15
_EDGE = np.dtype([("key", "i8"), ("morph", "i4"), ("next_codes", "u4")])
"""`next_codes` has a bit for each code that follows, modulo 32, which saves most vain searches."""


def morph_trie(morphs: Sequence[str]) -> Edges:
    """Each node has the number of the morph that it spells. A free slot has the key 0."""
    spelled = WordBatch.of(morphs, None)
    edges = np.zeros(1 << (3 * len(spelled.codes) // 2 + 1).bit_length(), _EDGE)
    edges["morph"] = NO_MORPH
    _fill(edges, spelled.codes, spelled.offsets)
    return edges


@lean_kernel
def slot_after(edges: Edges, node: int, code: int) -> tuple[Any, int]:
    """The slot that holds an edge or is free for it, and its key."""
    key = (node + 1) * _CODE_POINTS + code + 1
    slot = np.int64((np.uint64(key) * np.uint64(_MIXER)) >> np.uint64(33)) & (len(edges) - 1)
    while edges[np.uint64(slot)]["key"] != key and edges[np.uint64(slot)]["key"] != 0:
        slot = (slot + 1) & (len(edges) - 1)
    return slot, key


@lean_kernel
def may_go_on(edges: Edges, node: int, code: int) -> bool:
    """If not, no morph goes on from this slot with this code."""
    return bool(edges[np.uint64(node)]["next_codes"] >> (code & 31) & 1)


@lean_kernel
def _fill(edges: Edges, codes: Ids, offsets: Offsets) -> None:
    for morph in range(len(offsets) - 1):
        node = ROOT
        for place in range(offsets[morph], offsets[morph + 1]):
            if node != ROOT:
                edges[node]["next_codes"] |= 1 << (codes[place] & 31)
            node, key = slot_after(edges, node, codes[place])
            edges[node]["key"] = key
        if node != ROOT:
            edges[node]["morph"] = morph
