"""A lattice with a new model's costs, and what can be read off it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from corpora.tokens import Floats, Offsets
from lm_builder.recognition.rescoring.dev_set import weighted
from lm_builder.recognition.rescoring.expansion import Expanded
from lm_builder.recognition.rescoring.spelling import Spelling
from lm_builder.recognition.transcripts.lattices.lattice import Lattice
from lm_builder.recognition.transcripts.lattices.paths import (
    best_paths,
    costs_through,
    state_times,
)
from lm_builder.recognition.transcripts.lattices.topology import Topology
from lm_builder.recognition.tuning import Weights


class TimedWord(NamedTuple):
    """A word of the best path, with times in seconds."""

    word: str
    start: float
    end: float
    confidence: float


def lm_scale(weights: Weights) -> float:
    """How many units of acoustic cost count as much as one nat of language model cost."""
    largest = max(weights.lm_weight, weights.first_pass_weight or 0)
    return largest if largest > 0 else 1.0


@dataclass(frozen=True)
class ScoredLattice:
    """Each arc is a copy of one in `source`. Every array has one value an arc."""

    source: Lattice
    spelling: Spelling
    topology: Topology
    origins: Offsets
    tokens: Offsets
    """As `Spelling` defines them."""
    lm_labels: Offsets
    """As `LmCosts` defines them."""
    lm_costs: Floats

    def expanded(self, expanded: Expanded) -> "ScoredLattice":
        """The lattice that an expansion of this one stands for, with its values as LM costs."""
        topology, arcs, values = expanded
        columns = self.origins[arcs], self.tokens[arcs], self.lm_labels[arcs]
        return ScoredLattice(self.source, self.spelling, topology, *columns, values)

    @cached_property
    def terms(self) -> Floats:
        """For each arc, its acoustic cost, LM cost, words begun, first-pass cost and letters."""
        arcs = self.source.arcs
        acoustic, graph = arcs.acoustic_costs[self.origins], arcs.graph_costs[self.origins]
        letters = self.spelling.letters[self.tokens >> 1]
        return np.column_stack([acoustic, self.lm_costs, self.tokens & 1, graph, letters])

    def costs(self, weights: Weights) -> Floats:
        """The whole cost of each arc."""
        return weighted(self.terms, weights)

    def paths(self, weights: Weights, number: int) -> list[Offsets]:
        """The arcs of the best paths with different words."""
        hashes = self.spelling.hashes.take(self.tokens, axis=0)
        return best_paths(self.topology, self.costs(weights), hashes, number)

    def words(self, path: Offsets) -> list[str]:
        """What a path spells."""
        return self.spelling.words(self.tokens[path])

    def timed_words(self, weights: Weights) -> Iterator[TimedWord]:
        """The best path. A word is as certain as the least certain of its units.

        A unit's certainty is the posterior of all arcs that say it at the same moment.
        """
        [path], seconds = self.paths(weights, 1), self.source.arcs.seconds[self.origins]
        starts = state_times(self.topology, seconds)[self.topology.sources]
        ends = starts + seconds
        posteriors = np.exp(
            -costs_through(self.topology, self.costs(weights) / lm_scale(weights), summed=True)
        )
        by_token = np.argsort(self.tokens)
        tokens = self.tokens[by_token]

        def certainty(arc: int) -> float:
            alike = by_token[slice(*np.searchsorted(tokens, self.tokens[arc] + np.arange(2)))]
            middle = (starts[arc] + ends[arc]) / 2
            overlap = (starts[alike] <= middle) & (middle < ends[alike]) | (alike == arc)
            return min(float(posteriors[alike[overlap]].sum()), 1.0)

        spoken = path[self.spelling.spoken[self.tokens[path] >> 1]]
        for arcs in np.split(spoken, np.flatnonzero(self.tokens[spoken] & 1))[1:]:
            [word] = self.words(arcs)
            yield TimedWord(word, starts[arcs[0]], ends[arcs[-1]], min(map(certainty, arcs)))

    def as_lattice(self, weights: Weights, scale: float) -> Lattice:
        """With all but the acoustic cost as the graph cost, to be multiplied by `scale`."""
        arcs = self.source.arcs.take(self.origins)
        graph_costs = (self.costs(weights) - arcs.acoustic_costs) / scale
        return Lattice(self.source.name, self.topology, arcs._replace(graph_costs=graph_costs))
