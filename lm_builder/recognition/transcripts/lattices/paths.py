"""Searching a lattice: costs to and from each state, posteriors, and the best paths."""

from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Floats, Offsets
from lm_builder.recognition.transcripts.lattices.topology import Topology


def costs_to_end(topology: Topology, costs: Floats) -> Floats:
    """For each state, the cost of the best path from it."""
    return _sweep(topology.targets[::-1].copy(), topology.sources[::-1].copy(), costs[::-1].copy())


def costs_through(topology: Topology, costs: Floats, summed: bool = False) -> Floats:
    """For each arc, how much more the best path through it costs than the best of all.

    If `summed`, all paths count, which gives the negative logarithm of the arc's posterior.
    """
    sources, targets = topology.sources, topology.targets
    before = _sweep(sources, targets, costs, summed)
    after = _sweep(targets[::-1].copy(), sources[::-1].copy(), costs[::-1].copy(), summed)
    through: Floats = before[sources] + costs + after[targets] - after[0]
    return through


def state_times(topology: Topology, seconds: Floats) -> Floats:
    """The time of each state."""
    return _sweep(topology.sources, topology.targets, seconds)


def _sweep(sources: Offsets, targets: Offsets, costs: Floats, summed: bool = False) -> Floats:
    totals = np.full(max(sources[0], targets[-1]) + 1, np.inf)
    totals[sources[0]] = 0
    _relax(sources, targets, costs, summed, totals)
    return totals


@kernel
def _relax(sources: Offsets, targets: Offsets, costs: Floats, summed: bool, totals: Floats) -> None:
    for arc in range(len(costs)):
        known, new = totals[targets[arc]], totals[sources[arc]] + costs[arc]
        totals[targets[arc]] = min(known, new)
        if summed:
            totals[targets[arc]] -= np.log1p(np.exp(-abs(known - new)))


def best_paths(
    topology: Topology, costs: Floats, hashes: NDArray[np.int64], number: int
) -> list[Offsets]:
    """The arcs of the cheapest paths with different texts, best first.

    Each arc has a row of `hashes`: a factor and a term, which extend the hash of a text.
    """
    remaining = costs_to_end(topology, costs)
    regrets = np.maximum(costs + remaining[topology.targets] - remaining[topology.sources], 0)
    arcs, ends = _search(topology.first_arc, topology.targets, regrets, hashes, number)
    return [path[::-1] for path in np.split(arcs, ends[:-1])]


@kernel
def _search(
    first_arc: Offsets, targets: Offsets, regrets: Floats, hashes: NDArray[np.int64], number: int
) -> tuple[Offsets, Offsets]:
    """A* search. An arc's regret is what the best path through it loses against its source's."""
    end = len(first_arc) - 2
    visits = np.zeros(end + 1, np.int64)
    # A step is an arc, the step before it, and the hash of the text so far.
    steps = [(-1, -1, 0)]
    # Among equal regrets the newest step goes first, so that ties do not widen the search.
    queue = [(0.0, 0)]
    seen = {(-1, 0)}
    arcs, ends = [0][:0], [0][:0]
    while len(queue) and len(ends) < number:
        regret, newest = heappop(queue)
        step = -newest
        arc, _, text = steps[step]
        state = targets[arc] if step else 0
        if visits[state] == number or (state, text) in seen:
            continue
        visits[state] += 1
        seen.add((state, text))
        for arc in range(first_arc[state + 1] - 1, first_arc[state] - 1, -1):
            heappush(queue, (regret + regrets[arc], -len(steps)))
            steps.append((arc, step, text * hashes[arc, 0] + hashes[arc, 1]))
        if state == end:
            while step:
                arc, step, _ = steps[step]
                arcs.append(arc)
            ends.append(len(arcs))
    return np.array(arcs), np.array(ends)
