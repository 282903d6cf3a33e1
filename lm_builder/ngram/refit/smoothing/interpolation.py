"""Interpolated Kneser-Ney probabilities from counts and discounts."""

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from lm_builder.ngram.refit.graph import SMALLEST, START_NODE, Graph
from lm_builder.ngram.trie import ROOT

Singles = NDArray[np.float32]

USUAL_ODDS = 2.5
"""A count `c` gives up the share `odds / (odds + c)`: 0.7 of 1, 1.1 of 2 and 1.4 of 3, much as in
modified Kneser-Ney."""


def uniform_probability(graph: Graph) -> float:
    """What unigrams back off to: every unit but `<s>` alike."""
    return 1 / (int(graph.level_starts[1] - graph.level_starts[0]) - 1)


def interpolate(graph: Graph, count: Singles, discount: Singles, unlisted: Singles) -> None:
    """Fill in a graph's weights. `discount` is the share of each count that is passed down.

    What a context counted for units that it does not list is passed down whole.
    """
    graph.backoff[:] = 1
    graph.probability[ROOT] = uniform_probability(graph)
    _interpolate(graph, count, discount, unlisted)
    graph.probability[START_NODE] = SMALLEST
    graph.probability[ROOT] = graph.backoff[ROOT] = 0


@kernel
def _interpolate(graph: Graph, count: Singles, discount: Singles, unlisted: Singles) -> None:
    parent, suffix, probability, first = graph.parent, graph.suffix, graph.probability, ROOT + 1
    while first < len(parent):
        context, end = parent[first], first
        total = passed_down = np.float64(unlisted[context])
        while end < len(parent) and parent[end] == context:
            total += count[end]
            passed_down += np.float64(count[end]) * discount[end]
            end += 1
        backoff = graph.backoff[context] = passed_down / total if passed_down else 1.0
        for node in range(first, end):
            kept = count[node] * (1.0 - discount[node]) / max(total, SMALLEST)
            probability[node] = kept + backoff * probability[np.uint32(suffix[node])]
        first = end
