"""The strings that all words share: nodes with a count, and two halves unless they are morphs.

A string is known by its length and a 64-bit hash, and its text is a span of some training word.
The hash of any span follows from the running hashes of the word.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.intrinsics import prefetch
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids

MAX_ATOMS = 100
"""The longest string. It bounds the cubic worst case of recursive splitting."""
NODE = np.dtype(
    [
        ("key", "u8"),
        ("count", "i8"),
        ("left", "u4"),
        ("right", "u4"),
        ("start", "u4"),
        ("size", "u2"),
        ("listed", "u2"),
    ]
)
"""The string is `size` atoms from `start`. Node 0 is no string: a morph has it for its halves."""
Records = NDArray[Any]
Hashes = NDArray[np.uint64]
Numbers = NDArray[np.uint32]
signed: Any = np.int64
"""In a kernel, `int` would leave an unsigned number unsigned."""

_BASE = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_BASE, power, 1 << 64) for power in range(MAX_ATOMS + 1)], np.uint64)
_HIGH_BITS = np.uint64(0xFFFFFFFF00000000)
_SLOTS_A_SIEVE_WORD = 8


class NodeTable(NamedTuple):
    """Nodes in the order of their making. One whose count is zero is unused, and a morph again."""

    nodes: Records
    annotated: Ids
    """How often the annotations use each node as a morph."""
    filled: NDArray[np.int64]
    """One number: how many nodes there are."""
    slots: Hashes
    """Open addressing. A slot has the high half of a key and the number of its node."""
    sieve: Hashes
    """A Bloom filter of the keys. Most searches fail, and touch only this small array."""


def new_table(room: int) -> NodeTable:
    """An empty table for at least these many strings."""
    slots = 1 << (3 * room // 2 + MAX_ATOMS).bit_length()
    room = 2 * slots // 3
    return NodeTable(
        np.zeros(room, NODE),
        np.zeros(room, np.int32),
        np.ones(1, np.int64),
        np.zeros(slots, np.uint64),
        np.zeros(slots // _SLOTS_A_SIEVE_WORD, np.uint64),
    )


def compacted(table: NodeTable, more: int) -> tuple[NodeTable, Numbers]:
    """The nodes in use, in their order, with room for `more`; and each node's new number, or 0."""
    filled = table.filled[0]
    kept = (table.nodes["count"][:filled] != 0) | (table.annotated[:filled] != 0)
    numbers = np.cumsum(kept, dtype=np.uint32) * kept
    fresh = new_table(int(kept.sum()) * 5 // 4 + more)
    _copy_nodes(table, numbers, fresh)
    return fresh, numbers


@lean_kernel
def _copy_nodes(table: NodeTable, numbers: Numbers, fresh: NodeTable) -> None:
    for number in range(1, len(numbers)):
        if numbers[number]:
            old = table.nodes[number]
            new = claim(fresh, old["key"], signed(old["start"]), signed(old["size"]))
            fresh.annotated[new] = table.annotated[number]
            node = fresh.nodes[new]
            node["count"] = old["count"]
            node["left"], node["right"] = numbers[old["left"]], numbers[old["right"]]


@lean_kernel
def extended(key: Any, atom: int) -> Any:
    """The hash of a string with one more atom."""
    mixed = np.uint64(atom + 1) * np.uint64(_BASE)
    return (key + (mixed ^ (mixed >> np.uint64(29)))) * np.uint64(_BASE)


@lean_kernel
def key_of(atoms: Ids, start: int, size: int) -> Any:
    """The hash of a span."""
    key = np.uint64(0)
    for place in range(start, start + size):
        key = extended(key, atoms[np.uint64(place)])
    return key


@lean_kernel
def suffix_key(key: Any, prefix_key: Any, size: int) -> Any:
    """The hash of the last `size` atoms of a string, from the hash of the atoms before them."""
    return key - prefix_key * _POWERS[np.uint64(size)]


@lean_kernel
def _sieve_bits(table: NodeTable, key: Any) -> tuple[Any, Any]:
    word = (key >> np.uint64(36)) & np.uint64(len(table.sieve) - 1)
    first, second = (key >> np.uint64(30)) & np.uint64(63), (key >> np.uint64(24)) & np.uint64(63)
    return word, (np.uint64(1) << first) | (np.uint64(1) << second)


@lean_kernel
def may_hold(table: NodeTable, key: Any) -> Any:
    """False if the table has no such string, and rarely true otherwise. It takes no branch."""
    word, bits = _sieve_bits(table, key)
    return table.sieve[word] & bits == bits


@lean_kernel
def _home_slot(table: NodeTable, key: Any) -> Any:
    return (key >> np.uint64(32)) & np.uint64(len(table.slots) - 1)


@lean_kernel
def fetch_sieve(table: NodeTable, key: Any) -> None:
    """Start to load what `may_hold` reads. Waiting for memory is most of the work of training."""
    prefetch(table.sieve, _sieve_bits(table, key)[0])


@lean_kernel
def fetch_slot(table: NodeTable, key: Any) -> None:
    """Start to load what `find` reads first."""
    prefetch(table.slots, _home_slot(table, key))


@lean_kernel
def fetch_node(table: NodeTable, key: Any) -> None:
    """Start to load what `find` is likely to read next."""
    prefetch(table.nodes, np.uint32(table.slots[_home_slot(table, key)]))


@lean_kernel
def _search(table: NodeTable, key: Any, size: int) -> Any:
    """The slot of a string, or else the free slot in which it belongs."""
    slot = _home_slot(table, key)
    while table.slots[slot]:
        if (table.slots[slot] ^ key) & _HIGH_BITS == 0:
            node = table.nodes[np.uint32(table.slots[slot])]
            if node["key"] == key and node["size"] == size:
                break
        slot = (slot + np.uint64(1)) & np.uint64(len(table.slots) - 1)
    return slot


@lean_kernel
def find(table: NodeTable, key: Any, size: int) -> Any:
    """The node of a string, or 0."""
    return np.uint32(table.slots[_search(table, key, size)])


@lean_kernel
def claim(table: NodeTable, key: Any, start: int, size: int) -> Any:
    """The node of a string, made if there was none."""
    slot = _search(table, key, size)
    if not table.slots[slot]:
        node = table.nodes[table.filled[0]]
        node["key"], node["start"], node["size"] = key, start, size
        table.slots[slot] = (key & _HIGH_BITS) | np.uint64(table.filled[0])
        table.filled[0] += 1
        word, bits = _sieve_bits(table, key)
        table.sieve[word] |= bits
    return np.uint32(table.slots[slot])


@lean_kernel
def list_morphs(nodes: Records, number: Any, morphs: Numbers, stack: Numbers) -> int:
    """Put the morphs of a node into `morphs`, from left to right, and give how many they are."""
    found = depth = 0
    while True:
        while nodes[number]["left"]:
            stack[np.uint64(depth)] = nodes[number]["right"]
            depth += 1
            number = nodes[number]["left"]
        morphs[np.uint64(found)] = number
        found += 1
        if depth == 0:
            return found
        depth -= 1
        number = stack[np.uint64(depth)]
