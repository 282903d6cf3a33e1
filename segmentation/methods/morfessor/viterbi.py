"""The cheapest way to spell words from a lexicon, under a hidden Markov model of morph states.

Plain Morfessor is the model with one state. The last row and column of `transitions` stand
for the word boundary.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.cores.parallel import ordered_map
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids, Mask, Offsets
from segmentation.methods.morfessor.batch import WordBatch

_NO_MORPH = _ROOT = -1
_STATE_BITS = 8
FORBIDDEN = 1e12
"""The cost of what must not happen. It is finite, so that some path always exists."""
_UNKNOWN_COST = 1e6  # Dearer than any way to spell a word with known morphs.
_NO_WAY = 1e300
_CODE_POINTS = 0x110000
_MIXER = 0x9E3779B97F4A7C15
_EDGE = np.dtype([("key", "i8"), ("morph", "i4"), ("next_codes", "u4")])
"""`next_codes` has a bit for each code that follows, modulo 32, which saves most vain searches."""
_BLOCK_WORDS = 1 << 13
Edges = NDArray[Any]


class Analyses(NamedTuple):
    """Where the morphs of a batch start, and the state of each in turn."""

    starts: Mask
    states: NDArray[np.int8]


class MorphSearch:
    """Morphs in a trie. Its edges are a hash table, and a node is the slot of its edge."""

    def __init__(self, morphs: Sequence[str]):
        spelled = WordBatch.of(morphs, None)
        self._edges = np.zeros(1 << (3 * len(spelled.codes) // 2 + 1).bit_length(), _EDGE)
        _build_trie(self._edges, spelled.codes, spelled.offsets)

    def decode(self, batch: WordBatch, emissions: Floats, transitions: Floats) -> Analyses:
        """Costs are in nats; `emissions` has a row for each morph and a column for each state."""
        states = np.full(len(batch.codes), -1, np.int8)
        atom_starts = np.append(batch.atom_starts, True)

        def decode_block(first: int) -> None:
            offsets = batch.offsets[first : first + _BLOCK_WORDS + 1]
            cells = (emissions.shape[1], int(np.diff(offsets).max()) + 1)
            _decode_words(
                self._edges, emissions, transitions, batch.codes, offsets, atom_starts,
                np.empty(cells), np.empty(cells, np.int64), states,
            )  # fmt: skip

        firsts = range(0, len(batch.words), _BLOCK_WORDS)
        list((ordered_map if len(firsts) > 1 else map)(decode_block, firsts))
        starts = states >= 0
        return Analyses(starts, states[starts])


@lean_kernel
def _edge(edges: Edges, node: int, code: int) -> tuple[Any, int]:
    """The slot that holds an edge or is free for it, and its key."""
    key = (node + 1) * _CODE_POINTS + code + 1
    slot = np.int64((np.uint64(key) * np.uint64(_MIXER)) >> np.uint64(33)) & (len(edges) - 1)
    while edges[np.uint64(slot)]["key"] != key and edges[np.uint64(slot)]["key"] != 0:
        slot = (slot + 1) & (len(edges) - 1)
    return slot, key


@lean_kernel
def _build_trie(edges: Edges, codes: Ids, offsets: Offsets) -> None:
    for morph in range(len(offsets) - 1):
        node = _ROOT
        for place in range(offsets[morph], offsets[morph + 1]):
            if node != _ROOT:
                edges[node]["next_codes"] |= 1 << (codes[place] & 31)
            node, key = _edge(edges, node, codes[place])
            if not edges[node]["key"]:
                edges[node]["key"], edges[node]["morph"] = key, _NO_MORPH
        edges[node]["morph"] = morph


@lean_kernel
def _best_before(costs: Floats, transitions: Floats, place: int, state: int) -> tuple[float, int]:
    """The cost of entering a state at a place in the word, and the state before."""
    boundary = len(costs)
    if place == 0:
        return transitions[boundary, state], boundary
    best, best_state = np.inf, 0
    for before in range(boundary):
        cost = costs[before, np.uint64(place)] + transitions[before, state]
        if cost < best:
            best, best_state = cost, before
    return best, best_state


@lean_kernel
def _offer(costs: Floats, links: Offsets, state: int, end: int, cost: float, link: int) -> None:
    """Keep the cheaper way to a place, or else the earlier one, with no branch."""
    cell = np.uint64(state), np.uint64(end)
    links[cell] += (cost < costs[cell]) * (link - links[cell])
    costs[cell] = min(costs[cell], cost)


@lean_kernel
def _decode_words(
    edges: Edges,
    emissions: Floats,
    transitions: Floats,
    codes: Ids,
    offsets: Offsets,
    atom_starts: Mask,
    costs: Floats,
    links: Offsets,
    states: NDArray[np.int8],
) -> None:
    """`links` holds, for a state and a place, the start of the last morph and the state before."""
    state_count = len(costs)
    for word in range(len(offsets) - 1):
        first, length = offsets[word], offsets[word + 1] - offsets[word]
        for state in range(state_count):
            for place in range(length + 1):
                costs[state, place] = np.inf
        for start in range(length):
            if not atom_starts[np.uint64(first + start)]:
                continue
            atom_end = start + 1
            while not atom_starts[np.uint64(first + atom_end)]:
                atom_end += 1
            for state in range(state_count):
                entry, before = _best_before(costs, transitions, start, state)
                link, node, end = start << _STATE_BITS | before, _ROOT, start
                _offer(costs, links, state, atom_end, entry + _UNKNOWN_COST, link)
                while True:
                    node, _ = _edge(edges, node, codes[np.uint64(first + end)])
                    edge, end = edges[np.uint64(node)], end + 1
                    if not edge["key"]:
                        break
                    # A way to a place inside an atom leads nowhere, so it does no harm.
                    cost = emissions[np.uint64(max(edge["morph"], 0)), state]
                    cost += (edge["morph"] == _NO_MORPH) * _NO_WAY
                    _offer(costs, links, state, end, entry + cost, link)
                    if end == length:
                        break
                    if not edge["next_codes"] >> (codes[np.uint64(first + end)] & 31) & 1:
                        break
        end = length
        _, state = _best_before(costs, transitions, end, state_count)
        while end:
            start = links[state, end] >> _STATE_BITS
            states[first + start] = state
            end, state = start, links[state, end] & (1 << _STATE_BITS) - 1
