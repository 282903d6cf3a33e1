"""What it costs to remove an n-gram, and removing the cheap ones."""

import math

import numpy as np

from corpora.support.compiled import kernel
from corpora.tokens import Floats, Ids
from lm_builder.ngram.refit.graph import Graph, Mask
from lm_builder.ngram.refit.prune.usage import Usage

_FEW_DEPENDANTS = 8
_CHANCE_TO_FREE = 0.5
"""An n-gram that loses its dependants takes over their hits, and may then earn its place."""


def count_dependants(graph: Graph) -> Ids:
    """How many n-grams have each one as their prefix or suffix. Unigrams always have one."""
    size = len(graph.tokens)
    dependants = np.bincount(graph.parent, minlength=size)
    dependants += np.bincount(graph.suffix, minlength=size)
    dependants[: graph.level_starts[1]] += 1
    return dependants.astype(np.int32)


@kernel
def _bounded(ratio: float) -> float:
    """Keeps the square of a product of three ratios finite."""
    return min(max(ratio, 1e-30), 1e30)


@kernel
def _removal(
    hits: float, shorter_hits: float, misses: float, backed_off_share: float
) -> tuple[float, float, float]:
    """The nats lost with `hw`, and the best factors for the weight of `h` and for `p(w|h')`.

    Those two take over the hits of `hw`; unchanged, they would give it `backed_off_share` of
    its probability. The hits, the hits of `h'w` and the misses of `h` are taken as Poisson
    counts, so the hits that the best factors predict solve a quadratic equation.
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
    loss = hits * (excess - math.log(backed_off_share))
    loss -= (hits + misses) * math.log(backoff_factor)
    loss -= (hits + shorter_hits) * math.log(shorter_factor)
    return loss, backoff_factor, shorter_factor


@kernel
def removal_losses(graph: Graph, usage: Usage, nodes: Ids) -> Floats:
    """The loss, in nats a unit, from removing each of these n-grams alone."""
    probability, hits = graph.probability, usage.hits
    losses = np.empty(len(nodes))
    for place, node in enumerate(nodes):
        context, shorter = graph.parent[node], graph.suffix[node]
        share = graph.backoff[context] * probability[shorter] / probability[node]
        losses[place] = _removal(hits[node], hits[shorter], usage.misses[context], share)[0]
    return losses


@kernel
def removal_credits(graph: Graph, usage: Usage, dependants: Ids, worth: float) -> Floats:
    """For each n-gram, its part of what is wasted on the prefixes and suffixes that it keeps.

    One whose loss is below `worth` stays only for its dependants, so they share the blame.
    """
    probability, hits = graph.probability, usage.hits
    credits, blame = np.zeros(len(dependants)), np.zeros(len(dependants))
    for node in range(graph.level_starts[1], len(dependants)):
        context, shorter = graph.parent[node], graph.suffix[node]
        credits[node] = blame[context] + blame[shorter]
        if 0 < dependants[node] <= _FEW_DEPENDANTS:
            share = graph.backoff[context] * probability[shorter] / probability[node]
            loss = _removal(hits[node], hits[shorter], usage.misses[context], share)[0]
            blame[node] = _CHANCE_TO_FREE * max(worth - loss + credits[node], 0) / dependants[node]
    return credits


@kernel
def remove_cheap(
    graph: Graph, usage: Usage, dependants: Ids, credits: Floats, threshold: float, most: int
) -> Mask:
    """Remove n-grams whose loss less their credit is at most `threshold`, and say which stay.

    The longest go first. Each removal hands its usage on before the next is judged, so two
    n-grams that could stand in for each other do not both go.
    """
    probability, backoff = graph.probability, graph.backoff
    visits, hits, misses, _ = usage
    kept = np.ones(len(dependants), np.bool_)
    for node in range(len(dependants) - 1, 0, -1):
        if dependants[node] or not most:
            continue
        context, shorter = graph.parent[node], graph.suffix[node]
        share = backoff[context] * probability[shorter] / probability[node]
        loss, backoff_factor, shorter_factor = _removal(
            hits[node], hits[shorter], misses[context], share
        )
        if loss - credits[node] > threshold:
            continue
        kept[node] = False
        most -= 1
        dependants[context] -= 1
        dependants[shorter] -= 1
        visits[shorter] += visits[node]
        hits[shorter] += hits[node]
        misses[context] += hits[node]
        backoff[context] *= backoff_factor
        probability[shorter] *= shorter_factor
    return kept
