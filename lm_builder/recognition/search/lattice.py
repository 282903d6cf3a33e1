"""The best distinct word sequences of a decoder's lattice."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

_END = -1


class Route(NamedTuple):
    """One way through a lattice."""

    text: str
    graph_cost: float
    acoustic_cost: float


class _Arc(NamedTuple):
    target: int
    label: int
    graph_cost: float
    acoustic_cost: float


def best_paths(lattice: str, texts: Sequence[str]) -> Iterator[Route]:
    """Paths by rising cost, each text once, from a lattice in OpenFst's text format.

    `texts` gives what each output label spells, with spaces for word boundaries. Paths that
    differ only in timing or in how words are cut merge as soon as they meet.
    """
    arcs = _parse(lattice)
    if not arcs:
        return
    start = next(iter(arcs))
    remaining = _costs_to_end(arcs)
    frontier = [(remaining[start], start, Route("", 0.0, 0.0))]
    visited = set()
    while frontier:
        _, state, path = heapq.heappop(frontier)
        text = " ".join(filter(None, path.text.split(" "))) if state == _END else path.text
        if (state, text) in visited:
            continue
        visited.add((state, text))
        if state == _END:
            yield path._replace(text=text)
        for target, label, graph_cost, acoustic_cost in arcs.get(state, ()):
            longer = Route(
                text + texts[label],
                path.graph_cost + graph_cost,
                path.acoustic_cost + acoustic_cost,
            )
            estimate = longer.graph_cost + longer.acoustic_cost + remaining[target]
            if estimate < math.inf:
                heapq.heappush(frontier, (estimate, target, longer))


def _parse(lattice: str) -> dict[int, list[_Arc]]:
    arcs: defaultdict[int, list[_Arc]] = defaultdict(list)
    for fields in filter(None, map(str.split, lattice.splitlines())):
        costs = fields.pop().split(",") if "," in fields[-1] else ("0", "0")
        target, label = (int(fields[1]), int(fields[3])) if len(fields) == 4 else (_END, 0)
        arcs[int(fields[0])].append(_Arc(target, label, float(costs[0]), float(costs[1])))
    return dict(arcs)


def _costs_to_end(arcs: dict[int, list[_Arc]]) -> dict[int, float]:
    targets = {state: [arc.target for arc in leaving] for state, leaving in arcs.items()}
    remaining: dict[int, float] = {}
    for state in TopologicalSorter(targets).static_order():
        remaining[state] = min(
            (
                arc.graph_cost + arc.acoustic_cost + remaining[arc.target]
                for arc in arcs.get(state, ())
            ),
            default=0.0 if state == _END else math.inf,
        )
    return remaining
