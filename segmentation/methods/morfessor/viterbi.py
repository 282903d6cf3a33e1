"""The cheapest way to spell words from a lexicon, under a hidden Markov model of morph states.

Plain Morfessor is the model with one state. The last row and column of `transitions` stand
for the word boundary.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids, Mask, Offsets
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.morph_trie import (
    NO_MORPH,
    ROOT,
    Edges,
    may_go_on,
    morph_trie,
    slot_after,
)

_STATE_BITS = 8
FORBIDDEN = 1e12
"""The cost of what must not happen. It is finite, so that some path always exists."""
_UNKNOWN_COST = 1e6  # Dearer than any way to spell a word with known morphs.
_NO_WAY = 1e300


class Analyses(NamedTuple):
    """Where the morphs of a batch start, and the state of each in turn."""

    starts: Mask
    states: NDArray[np.int8]


class MorphSearch:
    """Cuts words into these morphs."""

    def __init__(self, morphs: Sequence[str]):
        self._edges = morph_trie(morphs)

    def decode(self, batch: WordBatch, emissions: Floats, transitions: Floats) -> Analyses:
        """Costs are in nats; `emissions` has a row for each morph and a column for each state."""
        states = np.full(len(batch.codes), -1, np.int8)
        atom_starts = np.append(batch.atom_starts, True)

        def decode_block(offsets: Offsets) -> None:
            cells = (emissions.shape[1], int(np.diff(offsets).max()) + 1)
            _decode_words(
                self._edges, emissions, transitions, batch.codes, offsets, atom_starts,
                np.empty(cells), np.empty(cells, np.int64), states,
            )  # fmt: skip

        batch.in_threads(decode_block)
        starts = states >= 0
        return Analyses(starts, states[starts])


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
                link, node, end = start << _STATE_BITS | before, ROOT, start
                _offer(costs, links, state, atom_end, entry + _UNKNOWN_COST, link)
                while True:
                    node, _ = slot_after(edges, node, codes[np.uint64(first + end)])
                    edge, end = edges[np.uint64(node)], end + 1
                    if not edge["key"]:
                        break
                    # A way to a place inside an atom leads nowhere, so it does no harm.
                    cost = emissions[np.uint64(max(edge["morph"], 0)), state]
                    cost += (edge["morph"] == NO_MORPH) * _NO_WAY
                    _offer(costs, links, state, end, entry + cost, link)
                    if end == length or not may_go_on(edges, node, codes[np.uint64(first + end)]):
                        break
        end = length
        _, state = _best_before(costs, transitions, end, state_count)
        while end:
            start = links[state, end] >> _STATE_BITS
            states[first + start] = state
            end, state = start, links[state, end] & (1 << _STATE_BITS) - 1
