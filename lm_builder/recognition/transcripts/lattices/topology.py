"""The shape of a lattice: states in topological order, from one start to one end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Offsets, offsets_of


class CycleError(ValueError):
    """The arcs lead in a circle."""


@dataclass(frozen=True)
class Topology:
    """State 0 is the start and the last state is the end. Every arc is on a path between them."""

    first_arc: Offsets
    """The arcs that leave state `s` are `first_arc[s]:first_arc[s + 1]`."""
    targets: Offsets
    depths: Offsets
    """For each state, the number of arcs on the longest path to it."""

    @cached_property
    def sources(self) -> Offsets:
        """The state that each arc leaves."""
        return np.repeat(np.arange(len(self.depths)), np.diff(self.first_arc))


def connect(sources: Offsets, targets: Offsets, start: int, end: int) -> tuple[Topology, Offsets]:
    """Sort states numbered from 0, and drop what is on no path. Also gives the arcs that stay."""
    states = int(max(start, end, sources.max(initial=0), targets.max(initial=0))) + 1
    by_source = np.argsort(sources, kind="stable")
    first_arc = offsets_of(np.bincount(sources, minlength=states))
    order, depths = _useful_states(first_arc, targets[by_source], start, end)
    if len(depths) == 0:
        raise CycleError
    numbers = np.full(states, -1)
    numbers[order] = np.arange(len(order))
    sources, targets = numbers[sources], numbers[targets]
    kept = np.flatnonzero((sources >= 0) & (targets >= 0))
    kept = kept[np.argsort(sources[kept], kind="stable")]
    first_arc = offsets_of(np.bincount(sources[kept], minlength=len(order)))
    return Topology(first_arc, targets[kept], depths[order]), kept


@kernel
def _useful_states(
    first_arc: Offsets, targets: Offsets, start: int, end: int
) -> tuple[Offsets, Offsets]:
    """Kahn's sort: the states on a path in order, and all depths. After a cycle, no depths."""
    states = len(first_arc) - 1
    waiting_for, order = np.zeros(states, np.int64), np.zeros(states, np.int64)
    for target in targets:
        waiting_for[target] += 1
    ready = 0
    for state in range(states):
        if waiting_for[state] == 0:
            order[ready] = state
            ready += 1
    depths = np.full(states, -1)
    depths[start] = 0
    for place in range(states):
        if place == ready:
            return order, depths[:0]
        state = order[place]
        for arc in range(first_arc[state], first_arc[state + 1]):
            target = targets[arc]
            if depths[state] >= 0:
                depths[target] = max(depths[target], depths[state] + 1)
            waiting_for[target] -= 1
            if waiting_for[target] == 0:
                order[ready] = target
                ready += 1
    useful, kept = np.zeros(states, np.bool_), states
    for place in range(states - 1, -1, -1):
        state = order[place]
        useful[state] = state == end
        for arc in range(first_arc[state], first_arc[state + 1]):
            useful[state] |= useful[targets[arc]]
        if useful[state] and depths[state] >= 0:
            kept -= 1
            order[kept] = state
    return order[kept:], depths
