"""Splitting a lattice's states by what came before them, for many lattices at once.

All lattices advance together, one depth at a time, so that a model gets large batches.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpora.support.errors import InputError
from corpora.tokens import Floats, Offsets, offsets_of, run_positions
from lm_builder.recognition.transcripts.lattices.topology import Topology, connect

MAX_ARCS = 30_000_000
"""The most arcs that one batch of lattices may grow to."""


class Automaton(ABC):
    """Reads labels in states that are integers. After the last label, all states are equal."""

    start: int

    @abstractmethod
    def read(self, states: Offsets, labels: Offsets) -> tuple[Floats, Offsets]:
        """A value for each label in its state, such as its cost, and the states after them."""

    def merge_keys(self, states: Offsets) -> Offsets:
        """Equal for states that are to be merged."""
        return states


class Guide(NamedTuple):
    """What decides which paths of one lattice survive, where not all can."""

    costs: Floats
    """Each arc's cost without the automaton's."""
    weight: float
    """The weight of the automaton's values."""
    estimates: Floats
    """For each arc, the expected cost from its source through it to the end."""
    beam: float
    width: int
    """The most arcs that are followed from one depth."""


class Expanded(NamedTuple):
    """A lattice whose arcs are copies of another's."""

    topology: Topology
    origins: Offsets
    """The arc that each one is a copy of."""
    values: Floats


class _Steps(NamedTuple):
    """Arcs that leave the new nodes."""

    nodes: Offsets
    arcs: Offsets
    states: Offsets
    values: Floats
    costs: Floats
    """Of the best path, up to where `states` stands."""

    def take(self, chosen: Offsets) -> "_Steps":
        return _Steps(*(column[chosen] for column in self))  # type: ignore[arg-type]


def expand(
    topologies: Sequence[Topology],
    labels: Sequence[Offsets],
    automaton: Automaton,
    guides: Sequence[Guide] | None = None,
) -> list[Expanded]:
    """Compose each lattice with the automaton. Of merged states, the cheapest one goes on."""
    return _Expansion(topologies, labels, automaton, guides).run()


class _Expansion:
    """The lattices as one graph. A node is a state of that graph and a state of the automaton."""

    def __init__(
        self,
        topologies: Sequence[Topology],
        labels: Sequence[Offsets],
        automaton: Automaton,
        guides: Sequence[Guide] | None,
    ):
        self._automaton, self._guides = automaton, guides
        self._first_state = offsets_of([len(topology.depths) for topology in topologies])
        self._first_arc_of_lattice = offsets_of(list(map(len, labels)))
        self._labels = np.concatenate(labels)
        self._owners = np.repeat(np.arange(len(labels)), list(map(len, labels)))
        self._targets = np.concatenate([topology.targets for topology in topologies])
        self._targets += self._first_state[self._owners]
        self._degrees = np.concatenate([np.diff(topology.first_arc) for topology in topologies])
        self._first_arc = offsets_of(self._degrees)
        depths = np.concatenate([topology.depths for topology in topologies])
        self._arrival_depths = depths[self._targets]
        if guides:
            costs, weights, estimates, beams, widths = zip(*guides, strict=True)
            self._costs, self._estimates = np.concatenate(costs), np.concatenate(estimates)
            self._weights, self._beams, self._widths = map(np.array, (weights, beams, widths))
            self._remaining = np.zeros(len(depths))
            leaves = self._degrees > 0
            self._remaining[leaves] = np.minimum.reduceat(
                self._estimates, self._first_arc[:-1][leaves]
            )

    def run(self) -> list[Expanded]:
        places, lattices = self._first_state[:-1], len(self._first_state) - 1
        states, costs = np.full(lattices, self._automaton.start), np.zeros(lattices)
        none = np.zeros(0, np.int64)
        waiting = _Steps(none, none, none, np.zeros(0), np.zeros(0))
        finished, first_node, arcs = [], 0, 0
        for depth in range(1, self._arrival_depths.max() + 1):
            degrees = self._degrees[places]
            if (arcs := arcs + degrees.sum()) > MAX_ARCS:
                raise InputError(
                    f"these lattices grow to over {MAX_ARCS:,} arcs with this model; prune them "
                    "first, as with Kaldi's `lattice-prune`"
                )
            nodes = np.repeat(np.arange(len(places)), degrees)
            leaving = run_positions(self._first_arc[places], degrees)
            steps = _Steps(nodes + first_node, leaving, states[nodes], costs[nodes], costs[nodes])
            first_node += len(places)
            steps = self._advanced(self._pruned(steps, waiting) if self._guides else steps)
            waiting = _Steps(*map(np.concatenate, zip(waiting, steps, strict=True)))  # type: ignore[arg-type]
            due = self._arrival_depths[waiting.arcs] == depth
            arrived, waiting = waiting.take(np.flatnonzero(due)), waiting.take(np.flatnonzero(~due))
            winners, merged = self._merged(arrived)
            finished.append((arrived.nodes, merged + first_node, arrived.arcs, arrived.values))
            places = self._targets[arrived.arcs[winners]]
            states, costs = arrived.states[winners], arrived.costs[winners]
        return self._split(*map(np.concatenate, zip(*finished, strict=True)))

    def _pruned(self, steps: _Steps, waiting: _Steps) -> _Steps:
        """Every path crosses one of these steps or one that waits, so they can be compared."""
        owners, expected = self._owners[steps.arcs], steps.costs + self._estimates[steps.arcs]
        best = np.full(len(self._beams), np.inf)
        np.minimum.at(best, owners, expected)
        ahead = waiting.costs + self._remaining[self._targets[waiting.arcs]]
        np.minimum.at(best, self._owners[waiting.arcs], ahead)
        near = np.flatnonzero(expected <= (best + self._beams)[owners])
        near = near[np.lexsort((expected[near], owners[near]))]
        owners = owners[near]
        ranks = np.arange(len(near)) - np.searchsorted(owners, owners)
        return steps.take(near[ranks < self._widths[owners]])

    def _advanced(self, steps: _Steps) -> _Steps:
        values, states = self._automaton.read(steps.states, self._labels[steps.arcs])
        costs = steps.costs
        if self._guides:
            costs = costs + self._costs[steps.arcs]
            costs += self._weights[self._owners[steps.arcs]] * values
        return _Steps(steps.nodes, steps.arcs, states, values, costs)

    def _merged(self, arrived: _Steps) -> tuple[Offsets, Offsets]:
        """The step that stands for each new node, and the node of each step."""
        keys = self._automaton.merge_keys(arrived.states) * (len(self._degrees) | 1)
        keys += self._targets[arrived.arcs]
        order = np.lexsort((arrived.costs, keys)) if self._guides else np.argsort(keys)
        keys = keys[order]
        is_new = np.ones(len(keys), np.bool_)
        is_new[1:] = keys[1:] != keys[:-1]
        merged = np.empty_like(order)
        merged[order] = np.cumsum(is_new) - 1
        return order[is_new], merged

    def _split(
        self, sources: Offsets, targets: Offsets, arcs: Offsets, values: Floats
    ) -> list[Expanded]:
        owners = self._owners[arcs]
        numbers = np.zeros(targets.max() + 1, np.int64)
        by_lattice, lattices = np.argsort(owners, kind="stable"), []
        for lattice, (first, end) in enumerate(pairwise(offsets_of(np.bincount(owners)))):
            own = by_lattice[first:end]
            # A node is numbered after any one of the arcs into it, and the start stays 0.
            numbers[targets[own]] = np.arange(1, len(own) + 1)
            entered = numbers[targets[own]]
            topology, kept = connect(numbers[sources[own]], entered, 0, int(entered[-1]))
            origins = arcs[own[kept]] - self._first_arc_of_lattice[lattice]
            lattices.append(Expanded(topology, origins, values[own[kept]]))
        return lattices
