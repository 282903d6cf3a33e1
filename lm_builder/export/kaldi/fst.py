"""A weighted transducer as arrays, and OpenFst's file of one."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Ids, Offsets, offsets_of

EPSILON = 0
ARC = np.dtype([("input", "<i4"), ("output", "<i4"), ("cost", "<f4"), ("target", "<i4")])
Arcs = NDArray[np.void]

_SIGNATURE = struct.pack("<2i6si8s2i", 2125659606, 6, b"vector", 8, b"standard", 2, 0)
"""OpenFst's magic number, the types of FST and arc, the version, and no symbol tables."""
_FIELDS = struct.Struct("<Q3q")
"""The known properties, the start state, and the numbers of states and arcs."""
_EXPANDED_AND_MUTABLE = 3
_STATE_WORDS, _ARC_WORDS = 3, 4
"""A state is stored as its final cost and a count of 64 bits, and then its arcs."""
_BLOCK_STATES = 1 << 14


class Fst(NamedTuple):
    """State `i` has `arcs[first_arc[i]:first_arc[i + 1]]`. Costs are in nats."""

    start: int
    first_arc: Offsets
    arcs: Arcs
    final_costs: NDArray[np.float32]
    """Infinite where a state is not final."""

    @classmethod
    def of(
        cls,
        sources: Ids,
        arcs: Arcs,
        final_costs: NDArray[np.float32],
        sort_by: Literal["input", "output"],
    ) -> "Fst":
        """An FST that starts in state 0, from arcs in any order."""
        order = np.argsort(sources.astype(np.int64) << 32 | arcs[sort_by], kind="stable")
        first_arc = offsets_of(np.bincount(sources, minlength=len(final_costs)))
        return cls(0, first_arc, arcs.take(order), final_costs)

    @classmethod
    def read(cls, path: Path) -> "Fst":
        """Read a vector FST that was just written for us, with no symbol tables."""
        data = path.read_bytes()
        _, start, states, _ = _FIELDS.unpack_from(data, len(_SIGNATURE))
        words = np.frombuffer(data[len(_SIGNATURE) + _FIELDS.size :], np.int32)
        first_arc = _first_arcs(words, states)
        heads, in_arc = _layout(first_arc)
        return cls(start, first_arc, words[in_arc].view(ARC), words[heads].view(np.float32))

    def write(self, path: Path) -> None:
        """Write OpenFst's binary format, as a vector FST."""
        states = len(self.final_costs)
        with path.open("wb") as stream:
            stream.write(_SIGNATURE)
            stream.write(_FIELDS.pack(_EXPANDED_AND_MUTABLE, self.start, states, len(self.arcs)))
            for first in range(0, states, _BLOCK_STATES):
                first_arc = self.first_arc[first : first + _BLOCK_STATES + 1]
                heads, in_arc = _layout(first_arc - first_arc[0])
                words = np.zeros(len(in_arc), np.int32)
                words[heads] = self.final_costs[first : first + _BLOCK_STATES].view(np.int32)
                words[heads + 1] = np.diff(first_arc)
                words[in_arc] = self.arcs[first_arc[0] : first_arc[-1]].view(np.int32)
                stream.write(words.data)

    def lines(self) -> Iterator[str]:
        """OpenFst's text format, which takes the first state for the start."""
        for state, final_cost in enumerate(self.final_costs.tolist()):
            arcs = self.arcs[self.first_arc[state] : self.first_arc[state + 1]]
            for label, output, cost, target in arcs.tolist():
                yield f"{state}\t{target}\t{label}\t{output}\t{cost:.7g}"
            if final_cost < np.inf:
                yield f"{state}\t{final_cost:.7g}"


def _layout(first_arc: Offsets) -> tuple[Offsets, NDArray[np.bool_]]:
    """The word at which each state begins, and which words belong to arcs."""
    begins = _ARC_WORDS * first_arc + _STATE_WORDS * np.arange(len(first_arc))
    in_arc = np.ones(begins[-1], np.bool_)
    for word in range(_STATE_WORDS):
        in_arc[begins[:-1] + word] = False
    return begins[:-1], in_arc


@kernel
def _first_arcs(words: Ids, states: int) -> Offsets:
    first_arc = np.zeros(states + 1, np.int64)
    for state in range(states):
        begin = _ARC_WORDS * first_arc[state] + _STATE_WORDS * state
        first_arc[state + 1] = first_arc[state] + words[begin + 1]
    return first_arc
