"""A recognizer's lattices, whatever file they came from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reading.transcripts.utterance import Origin
from corpora.support.errors import InputError
from corpora.tokens import Floats, Offsets
from lm_builder.recognition.transcripts.lattices.topology import CycleError, Topology, connect

NOTHING, END = 0, 1
"""Labels. Each path's last arc, and no other, has `END`, and carries the final costs."""
OWN_SYMBOLS = ("<eps>", "")


class Arcs(NamedTuple):
    """One value for each arc. Costs are negative natural logarithms, with no scale applied."""

    labels: Offsets
    acoustic_costs: Floats
    graph_costs: Floats
    """All that the first pass added: its language model, pronunciations and transitions."""
    seconds: Floats
    """How long the arc lasts; 0 if the file does not say."""
    alignments: NDArray[np.object_]
    """Kaldi's transition ids as they were written, or empty strings."""

    def take(self, arcs: Offsets) -> "Arcs":
        """The values of these arcs."""
        return Arcs(*(values[arcs] for values in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Lattice:
    """The hypotheses of one utterance."""

    name: str
    topology: Topology
    arcs: Arcs


@dataclass(frozen=True)
class Lattices:
    """Lattices whose labels are places in one list of symbols."""

    lattices: Sequence[Lattice]
    """They wait on disk, since the symbols are known only when all have been read."""
    places: dict[str, int]
    """Where each utterance's lattice is among them."""
    symbols: Sequence[str]
    numbers: dict[str, int]
    """The symbols of `words.txt` with their numbers; empty if there is none."""
    origin: Origin


def new_labels() -> defaultdict[str, int]:
    """A mapping that gives each new symbol the next label."""
    return defaultdict(count(len(OWN_SYMBOLS)).__next__, zip(OWN_SYMBOLS, count()))


def checked_lattice(
    name: str, sources: Offsets, targets: Offsets, start: int, arcs: Arcs, place: tuple[Origin, int]
) -> Lattice:
    """A lattice from states numbered in any way. The targets of `END` arcs are ignored."""
    targets = np.where(arcs.labels == END, -1, targets)
    numbers = np.unique(np.concatenate([[-1, start], sources, targets]), return_inverse=True)[1]
    sources, targets = np.split(numbers[2:], 2)
    costs = arcs.acoustic_costs + arcs.graph_costs
    if not (costs > -np.inf).all():
        raise InputError(f"the lattice {name!r:.60} has a score that is no number", *place)
    possible = np.flatnonzero(costs < np.inf)
    try:
        topology, kept = connect(sources[possible], targets[possible], int(numbers[1]), 0)
    except CycleError as error:
        raise InputError(
            f"the lattice {name!r:.60} has a cycle; give lattices, not a decoding graph", *place
        ) from error
    if not len(kept):
        raise InputError(
            f"no path leads through the lattice {name!r:.60}; the file may be cut short", *place
        )
    return Lattice(name, topology, arcs.take(possible[kept]))
