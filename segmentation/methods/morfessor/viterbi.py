"""The cheapest way to spell words from a lexicon, under a hidden Markov model of morph states.

Plain Morfessor is the model with one state. The last row and column of `transitions` stand
for the word boundary.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids, Offsets
from segmentation.methods.morfessor.batch import Mask, WordBatch

_NO_MORPH = -1
FORBIDDEN = 1e12
"""The cost of what must not happen. It is finite, so that some path always exists."""
_UNKNOWN_COST = 1e6  # Dearer than any way to spell a word with known morphs.
_CODE_POINTS = 0x110000
_MIXER = 0x9E3779B97F4A7C15


class Analyses(NamedTuple):
    """Where the morphs of a batch start, and the state of each in turn."""

    starts: Mask
    states: NDArray[np.int8]


class MorphSearch:
    """Morphs in a trie. Its edges are a hash table, and a node is the slot of its edge."""

    def __init__(self, morphs: Sequence[str]):
        spelled = WordBatch.of(morphs, None)
        slots = 1 << (2 * len(spelled.codes) + 1).bit_length()
        self._edges = np.zeros(slots, np.int64)
        self._morph_at = np.full(slots, _NO_MORPH, np.int32)
        _build_trie(self._edges, self._morph_at, spelled.codes, spelled.offsets)

    def decode(self, batch: WordBatch, emissions: Floats, transitions: Floats) -> Analyses:
        """Costs are in nats; `emissions` has a row for each morph and a column for each state."""
        states = np.full(len(batch.codes), -1, np.int8)
        cells = (int(np.diff(batch.offsets).max(initial=0)) + 1, emissions.shape[1])
        _decode_words(
            self._edges, self._morph_at, emissions, transitions,
            batch.codes, batch.offsets, np.append(batch.atom_starts, True),
            np.empty(cells), np.empty((*cells, 2), np.int32), states,
        )  # fmt: skip
        starts = states >= 0
        return Analyses(starts, states[starts])


@lean_kernel
def _edge(edges: Offsets, node: int, code: int) -> tuple[Any, int]:
    """The slot that holds an edge or is free for it, and its key. The root is -1."""
    key = (node + 1) * _CODE_POINTS + code + 1
    slot = np.int64((np.uint64(key) * np.uint64(_MIXER)) >> np.uint64(33)) & (len(edges) - 1)
    while edges[slot] != key and edges[slot] != 0:
        slot = (slot + 1) & (len(edges) - 1)
    return slot, key


@lean_kernel
def _build_trie(edges: Offsets, morph_at: Ids, codes: Ids, offsets: Offsets) -> None:
    for morph in range(len(offsets) - 1):
        node = -1
        for place in range(offsets[morph], offsets[morph + 1]):
            node, key = _edge(edges, node, codes[place])
            edges[node] = key
        morph_at[node] = morph


@lean_kernel
def _best_before(costs: Floats, transitions: Floats, place: int, state: int) -> tuple[float, int]:
    """The cost of entering a state at a place in the word, and the state before."""
    boundary = costs.shape[1]
    if place == 0:
        return transitions[boundary, state], boundary
    best, best_state = np.inf, 0
    for before in range(boundary):
        cost = costs[place, before] + transitions[before, state]
        if cost < best:
            best, best_state = cost, before
    return best, best_state


@lean_kernel
def _decode_words(
    edges: Offsets,
    morph_at: Ids,
    emissions: Floats,
    transitions: Floats,
    codes: Ids,
    offsets: Offsets,
    atom_starts: Mask,
    costs: Floats,
    links: Ids,
    states: NDArray[np.int8],
) -> None:
    """`links` holds, for a place and a state, the start of the last morph and the state before."""
    state_count = costs.shape[1]
    for word in range(len(offsets) - 1):
        first, length = offsets[word], offsets[word + 1] - offsets[word]
        for place in range(length + 1):
            for state in range(state_count):
                costs[place, state] = np.inf
        for start in range(length):
            if not atom_starts[first + start]:
                continue
            for state in range(state_count):
                entry, before = _best_before(costs, transitions, start, state)
                node, in_trie, one_atom = -1, True, True
                for end in range(start + 1, length + 1):
                    if in_trie:
                        node, _ = _edge(edges, node, codes[first + end - 1])
                        in_trie = edges[node] != 0
                    if not atom_starts[first + end]:
                        continue
                    morph = morph_at[node] if in_trie else _NO_MORPH
                    cost = emissions[morph, state] if morph != _NO_MORPH else np.inf
                    if one_atom and cost > _UNKNOWN_COST:
                        cost = _UNKNOWN_COST
                    if entry + cost < costs[end, state]:
                        costs[end, state] = entry + cost
                        links[end, state, 0] = start
                        links[end, state, 1] = before
                    if not in_trie:
                        break
                    one_atom = False
        end = length
        _, state = _best_before(costs, transitions, end, state_count)
        while end:
            start = links[end, state, 0]
            states[first + start] = state
            end, state = start, links[end, state, 1]
