"""The table of strings that all words share: each has a count, and a split unless it is a morph.

A string is known by its length and a 64-bit hash. Every string that a word's analysis touches is
a span of that word, so its hash follows from the word's running hashes and no text is stored.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.lean_kernels import lean_kernel

MAX_ATOMS = 100
"""The longest string. It bounds the cubic worst case of recursive splitting."""
NODE = np.dtype(
    [("key", "u8"), ("count", "i8"), ("annotated", "i4"), ("split", "i2"), ("length", "i2")]
)
Records = NDArray[Any]
Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_BASE, power, 1 << 64) for power in range(MAX_ATOMS + 1)], np.uint64)


class NodeTable(NamedTuple):
    """Open addressing. A node whose count is zero is absent, and stays until `compacted`."""

    tags: NDArray[np.uint8]
    """A byte of each key, 0 in a free slot. Most searches fail, and touch only this array."""
    nodes: Records


def new_table(strings: int) -> NodeTable:
    """An empty table that these many strings fill by a third at most."""
    slots = 1 << (3 * strings + 16 * MAX_ATOMS).bit_length()
    return NodeTable(np.zeros(slots, np.uint8), np.zeros(slots, NODE))


def compacted(table: NodeTable, more: int) -> tuple[NodeTable, int]:
    """A table of the nodes in use, with room for `more`, and the number of these nodes."""
    kept = table.nodes[(table.nodes["count"] != 0) | (table.nodes["annotated"] != 0)]
    fresh = new_table(len(kept) + more)
    _insert_all(fresh.tags, fresh.nodes, kept)
    return fresh, len(kept)


@lean_kernel
def hash_atoms(atoms: NDArray[np.int32], hashes: Hashes) -> None:
    """Fill `hashes` with the hash of each prefix."""
    running = np.uint64(0)
    for place in range(len(atoms)):
        mixed = np.uint64(atoms[place] + 1) * np.uint64(_BASE)
        running = (running + (mixed ^ (mixed >> np.uint64(29)))) * np.uint64(_BASE)
        hashes[place + 1] = running


@lean_kernel
def span_key(hashes: Hashes, start: int, end: int) -> Any:
    """The hash of the atoms from `start` to `end`."""
    return hashes[np.uint64(end)] - hashes[np.uint64(start)] * _POWERS[np.uint64(end - start)]


@lean_kernel
def tag_of(key: Any) -> Any:
    """The byte that stands for a key; never 0."""
    return np.uint8(key >> np.uint64(24)) | np.uint8(1)


@lean_kernel
def _home_slot(tags: NDArray[np.uint8], key: Any) -> Any:
    return (key >> np.uint64(32)) & np.uint64(len(tags) - 1)


@lean_kernel
def touch(tags: NDArray[np.uint8], nodes: Records, key: Any) -> Any:
    """Read the likely node of a key with no branch, so that many such reads overlap."""
    slot = _home_slot(tags, key)
    return nodes[slot * np.uint64(tags[slot] == tag_of(key))]["length"]


@lean_kernel
def find_slot(tags: NDArray[np.uint8], nodes: Records, key: Any, length: int) -> Any:
    """The slot of a string, or else the free slot in which it belongs."""
    slot, tag = _home_slot(tags, key), tag_of(key)
    while tags[slot]:
        if tags[slot] == tag and nodes[slot]["key"] == key and nodes[slot]["length"] == length:
            break
        slot = (slot + np.uint64(1)) & np.uint64(len(tags) - 1)
    return slot


@lean_kernel
def _insert_all(tags: NDArray[np.uint8], nodes: Records, kept: Records) -> None:
    for index in range(len(kept)):
        slot = find_slot(tags, nodes, kept[index]["key"], kept[index]["length"])
        tags[slot] = tag_of(kept[index]["key"])
        nodes[slot] = kept[index]
