"""How often a model uses each of its n-grams in its own text, and fitting a model to that."""

from typing import NamedTuple

import numpy as np

from corpora.reserved import SENTENCE_END_ID
from corpora.support.compiled import kernel
from corpora.tokens import Floats
from lm_builder.ngram.refit.graph import ROUNDING, START_NODE, Graph, mass_below, normalize
from lm_builder.ngram.trie import ROOT

_RARELY = 1e-30
"""Every context is visited this often, so one that no text reaches keeps its probabilities."""
_SETTLED = 0.01
_MAX_EXTRA_STEPS = 30


class Usage(NamedTuple):
    """Expected counts for each node of a graph, per unit of text."""

    visits: Floats
    """It is the longest stored end of the history."""
    hits: Floats
    """It is the n-gram that gives the next unit its probability."""
    misses: Floats
    """It is asked for a unit that it does not list, and backs off."""
    arrivals: Floats
    """Its visits, and all that longer contexts pass down to it by their back-off weights."""


def expected_usage(graph: Graph) -> Usage:
    """Run the model as a Markov chain until the share of each history settles.

    The chain rule, which entropy pruning commonly uses for this, misjudges Kneser-Ney models:
    their lower orders count contexts and not occurrences.
    """
    order = len(graph.level_slices)
    ends = np.flatnonzero(graph.tokens == SENTENCE_END_ID)
    following = np.full(len(graph.tokens), _RARELY)
    following[ROOT] = 1
    for steps in range(order + _MAX_EXTRA_STEPS):
        visits = following
        arrivals = _arrivals(graph, visits)
        leaving = arrivals * graph.backoff
        hits = _chances(graph, arrivals, leaving)
        hits *= graph.probability
        following = hits + _RARELY
        following[START_NODE] += following[ends].sum()
        following[ends] = _RARELY
        if steps >= order and np.abs(following - visits).sum() < _SETTLED:
            break
    return Usage(visits, hits, leaving * mass_below(graph), arrivals)


def refit(graph: Graph, usage: Usage, steps: int) -> None:
    """Move all probabilities towards those that make the usage most likely, and normalise.

    A context that backs off chooses among the units of the shorter one, less those that it
    lists itself. So each step is the minorise-maximise update of a choice model: an n-gram's
    hits over the chances that it had.
    """
    visits, hits, misses, arrivals = usage
    normalize(graph, misses / arrivals)  # Removals leave the sums off.
    for _ in range(steps):
        leaving = misses / mass_below(graph)
        arrivals[:] = visits + np.bincount(graph.suffix, leaving, len(leaving))
        np.divide(hits, _chances(graph, arrivals, leaving), out=graph.probability)
        normalize(graph, misses / arrivals)


@kernel
def _arrivals(graph: Graph, visits: Floats) -> Floats:
    suffix, backoff = graph.suffix, graph.backoff
    arrivals = visits.copy()
    for node in range(len(suffix) - 1, 0, -1):
        arrivals[suffix[node]] += arrivals[node] * backoff[node]
    return arrivals


@kernel
def _chances(graph: Graph, arrivals: Floats, leaving: Floats) -> Floats:
    """For each `hw`, the arrivals at `h`, less those from longer contexts that list `w` too."""
    parent, suffix = graph.parent, graph.suffix
    chances = np.zeros(len(parent))
    for node in range(len(parent) - 1, 0, -1):
        context = parent[node]
        chances[node] = max(chances[node] + arrivals[context], ROUNDING * arrivals[context])
        chances[suffix[node]] -= leaving[context]
    chances[ROOT] = 1
    return chances
