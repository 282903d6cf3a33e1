"""What it costs to remove an n-gram."""

import math

import numpy as np

from corpora.support.kernels.compiled import inline_kernel, vector_kernel
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.kernels.logarithm import vector_log
from corpora.tokens import Floats, Ids
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.refit.prune.usage import Usage

_BATCH = 512


@vector_kernel
def removal_losses(graph: Graph, usage: Usage, nodes: Ids) -> Floats:
    """The loss, in nats a unit, from removing each of these n-grams alone."""
    losses = np.empty(len(nodes))
    hits, shorter_hits, misses, shares = np.empty((4, _BATCH))
    for start in range(0, len(nodes), _BATCH):
        batch, found = nodes[start : start + _BATCH], losses[start : start + _BATCH]
        # Apart, the cache misses of the first loop overlap and the second is vectorised.
        for at in range(len(batch)):
            hits[at], shorter_hits[at], misses[at], shares[at] = _counts(graph, usage, batch[at])
        for at in range(len(batch)):
            found[at] = _removal(hits[at], shorter_hits[at], misses[at], shares[at])[0]
    return losses


@lean_kernel
def removal(graph: Graph, usage: Usage, node: int) -> tuple[float, float, float]:
    """The nats lost with `hw`, and the best factors for the weight of `h` and for `p(w|h')`."""
    hits, shorter_hits, misses, share = _counts(graph, usage, node)
    return _removal(hits, shorter_hits, misses, share)


@lean_kernel
def _counts(graph: Graph, usage: Usage, node: int) -> tuple[float, float, float, float]:
    own = np.uint32(node)
    context, shorter = np.uint32(graph.parent[own]), np.uint32(graph.suffix[own])
    share = graph.backoff[context] * graph.probability[shorter] / graph.probability[own]
    return usage.hits[own], usage.hits[shorter], usage.misses[context], share


@inline_kernel
def _bounded(ratio: float) -> float:
    """Keeps the square of a product of three ratios finite."""
    return min(max(ratio, 1e-30), 1e30)


@inline_kernel
def _removal(
    hits: float, shorter_hits: float, misses: float, backed_off_share: float
) -> tuple[float, float, float]:
    """The weight of `h` and `p(w|h')` take over the hits of `hw`.

    Unchanged, they would give it `backed_off_share` of its probability. The hits, the hits of
    `h'w` and the misses of `h` are taken as Poisson counts, so the hits that the best factors
    predict solve a quadratic equation.
    """
    context_ratio, shorter_ratio = _bounded(misses / hits), _bounded(shorter_hits / hits)
    backed_off_share = _bounded(backed_off_share)
    # The equation is written for the excess of the true hits, in units of `hits`.
    scaled_product = context_ratio * shorter_ratio / backed_off_share
    linear = context_ratio + shorter_ratio + scaled_product
    constant = scaled_product - context_ratio * shorter_ratio
    spread = (context_ratio - shorter_ratio) ** 2
    spread += scaled_product * (linear + context_ratio + shorter_ratio + 4)
    excess = 2 * constant / (linear + math.sqrt(spread))
    backoff_factor = max(1 + excess / context_ratio, 1e-12)
    shorter_factor = max(1 + excess / shorter_ratio, 1e-12)
    loss = hits * (excess - vector_log(backed_off_share))
    loss -= (hits + misses) * vector_log(backoff_factor)
    loss -= (hits + shorter_hits) * vector_log(shorter_factor)
    return loss, backoff_factor, shorter_factor
