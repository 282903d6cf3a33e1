"""Smoothing a whole graph with a weigher's counts and discounts."""

import numpy as np

from corpora.support.cores.parallel import ordered_map
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.interpolation import interpolate
from lm_builder.ngram.refit.smoothing.weigher import Weigher

_NODES_AT_ONCE = 1 << 13


def smooth(evidence: Evidence, weigher: Weigher) -> Graph:
    """Fill in the probabilities and back-off weights of the evidence's graph."""
    size = len(evidence.counts)
    count, discount = np.empty((2, size), np.float32)

    def weigh(start: int) -> None:
        block = slice(start, min(start + _NODES_AT_ONCE, size))
        features = evidence.features(np.arange(block.start, block.stop, dtype=np.int32))
        count[block], discount[block], *_ = weigher.judge(features, evidence.counts[block])

    for _ in ordered_map(weigh, range(0, size, _NODES_AT_ONCE)):
        pass
    interpolate(evidence.graph, count, discount, evidence.unlisted)
    return evidence.graph
