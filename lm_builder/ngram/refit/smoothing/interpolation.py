"""Interpolated Kneser-Ney probabilities from counts and discounts."""

import numpy as np
from numpy.typing import NDArray

from lm_builder.ngram.refit.graph import SMALLEST, START_NODE, Graph
from lm_builder.ngram.trie import ROOT

Singles = NDArray[np.float32]

USUAL_ODDS = 2.5
"""A count `c` gives up the share `odds / (odds + c)`: 0.7 of 1, 1.1 of 2 and 1.4 of 3, much as in
modified Kneser-Ney."""


def uniform_probability(graph: Graph) -> float:
    """What unigrams back off to: every unit but `<s>` alike."""
    return 1 / (int(graph.level_starts[1] - graph.level_starts[0]) - 1)


def interpolate(graph: Graph, count: Singles, discount: Singles) -> None:
    """Fill in a graph's weights. `discount` is the share of each count that is passed down."""
    probability, backoff, size = graph.probability, graph.backoff, len(count)
    probability[:] = count
    probability /= np.bincount(graph.parent, probability, size).clip(SMALLEST)[graph.parent]
    backoff[:] = np.bincount(graph.parent, probability * discount, size)
    backoff[backoff == 0] = 1
    probability *= 1 - discount.astype(np.float64)
    probability[ROOT] = uniform_probability(graph)
    for level in graph.level_slices:
        probability[level] += backoff[graph.parent[level]] * probability[graph.suffix[level]]
    probability[START_NODE] = SMALLEST
    probability[ROOT] = backoff[ROOT] = 0
