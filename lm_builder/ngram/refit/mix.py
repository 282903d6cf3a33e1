"""Linear interpolation of back-off models into one."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from corpora.reserved import SENTENCE_START_ID, UNKNOWN_ID
from corpora.support.compiled import kernel
from corpora.support.errors import InputError
from corpora.tokens import Ids, Offsets, TokenText, offsets_of
from lm_builder.models.mixture_weights import mixture_weights
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.graph import (
    SMALLEST,
    Graph,
    graph_of,
    has_all_suffixes,
    model_of,
    normalize,
)
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.stepping import step
from lm_builder.ngram.trie import ABSENT, ROOT, Level, Trie, parents_of

_LEAST_UNLISTED = 1e-8
"""Rounding can take all that a context left for other units, and they must stay possible."""


def fit_weights(models: Sequence[NgramModel], dev: TokenText) -> list[float]:
    """The weights under which the mixture best predicts `dev`. They sum to 1.

    Unknown units are left out: the model that knows least would gain most from them.
    """
    predicted = padded_ids(dev)
    predicted = predicted[predicted != SENTENCE_START_ID]
    scores = np.stack([model.log10_probabilities(dev) for model in models])
    for model, row in zip(models, scores, strict=True):
        row[_ids_among(dev.vocabulary, model.units)[predicted] == ABSENT] = -np.inf
    return [float(weight) for weight in mixture_weights(scores[:, predicted != UNKNOWN_ID])]


def mix(models: Sequence[NgramModel], weights: Sequence[float]) -> NgramModel:
    """One model with the units and n-grams of all, each at its weighted mean probability.

    A model gives nothing to a unit that it lacks, since its `<unk>` stands for all such units
    together. The weights are scaled to sum to 1, and a model of weight 0 is left out.
    """
    check_weights(weights, len(models))
    models = [model for model, weight in zip(models, weights, strict=True) if weight]
    weights = [weight / sum(weights) for weight in weights if weight]
    units = list(dict.fromkeys(chain.from_iterable(model.units for model in models)))
    return model_of(mixed_graph(models, weights, units), units)


def check_weights(weights: Sequence[float], models: int) -> None:
    """Refuse weights that cannot mix so many models."""
    if len(weights) != models:
        raise InputError(f"{models} models have {len(weights)} weights; give one for each")
    if not (0 < sum(weights) < math.inf and min(weights) >= 0):
        raise InputError("weights must be 0 or more, and not all 0; give shares such as 0.7,0.3")


def mixed_graph(
    models: Sequence[NgramModel], weights: Sequence[float], units: Sequence[str]
) -> Graph:
    """The mixture over `units`, with every suffix of every n-gram stored too."""
    graph = graph_of(NgramModel(units, _union(models, units)))
    graph.probability[:] = 0
    for model, weight in zip(models, weights, strict=True):
        _add_probabilities(graph, model.linked, _ids_among(units, model.units), weight)
    graph.probability[graph.tokens == SENTENCE_START_ID] = SMALLEST
    unlisted = 1 - np.bincount(graph.parent, graph.probability, len(graph.parent))
    normalize(graph, unlisted.clip(_LEAST_UNLISTED))
    return graph


def _ids_among(units: Sequence[str], vocabulary: Sequence[str]) -> Ids:
    index = {unit: number for number, unit in enumerate(vocabulary)}
    return np.array([index.get(unit, ABSENT) for unit in units], np.int32)


def _union(models: Sequence[NgramModel], units: Sequence[str]) -> list[Level]:
    """A trie of all n-grams and their suffixes, with no weights yet.

    A model's suffixes are its own levels once more, begun from a higher one.
    """
    tries = []
    for model in models:
        ids = _ids_among(model.units, units)
        starts = range(1 if has_all_suffixes(model.linked) else model.order - 1)
        tries += [(model.levels[start:], ids, ids[model.levels[start].tokens]) for start in starts]
    tokens, levels = np.arange(len(units)), []
    while tries := [trie for trie in tries if len(trie[0]) > 1]:
        keys = [
            nodes[parents_of(rest[0].first_child)] * np.int64(len(units)) + ids[rest[1].tokens]
            for rest, ids, nodes in tries
        ]
        # The keys are mostly sorted runs, which a stable sort just merges.
        merged = np.sort(np.concatenate(keys), kind="stable")
        merged = merged[np.diff(merged, prepend=-1) > 0]
        first_child = offsets_of(np.bincount(merged // len(units), minlength=len(tokens)))
        levels.append(_unweighted(tokens, first_child))
        tokens = merged % len(units)
        tries = [
            (rest[1:], ids, np.searchsorted(merged, own).astype(np.int32))
            for (rest, ids, _), own in zip(tries, keys, strict=True)
        ]
    return [*levels, _unweighted(tokens, np.zeros(0, np.int64))]


def _unweighted(tokens: Offsets, first_child: Offsets) -> Level:
    probability, backoff = (np.zeros(len(part), np.float32) for part in (tokens, first_child[1:]))
    return Level(tokens.astype(np.int32), first_child.astype(np.int32), probability, backoff)


@kernel
def _add_probabilities(graph: Graph, trie: Trie, own_ids: Ids, weight: float) -> None:
    """Add one model's share to each n-gram. In a history, a unit that it lacks is its `<unk>`."""
    states = np.full(len(graph.tokens), ROOT, np.int32)
    for node in range(1, len(states)):
        unit = own_ids[graph.tokens[node]]
        read = UNKNOWN_ID if unit == ABSENT else unit
        score, states[node] = step(trie, states[graph.parent[node]], read)
        if unit != ABSENT:
            graph.probability[node] += weight * 10.0**score
