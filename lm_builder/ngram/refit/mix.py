"""Linear interpolation of back-off models into one."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

import numpy as np

from corpora.reserved import SENTENCE_START_ID, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.memory.disk_arrays import release
from corpora.support.memory.limit import check_memory
from corpora.support.progress import progress
from corpora.tokens import Floats, Ids, TokenText
from lm_builder.models.mixture_weights import mixture_weights
from lm_builder.ngram.blocks import MOST_NODES_IN_MEMORY, Block
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.graph import (
    BYTES_PER_NODE,
    SMALLEST,
    Graph,
    graph_of,
    has_all_suffixes,
    model_of,
    normalize_block,
    pruning_bytes,
    summed_by_context,
)
from lm_builder.ngram.refit.union import Member, union_bytes, union_of
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.stepping import extension, plain
from lm_builder.ngram.trie import ABSENT, Trie, sizes_of

_LEAST_UNLISTED = 1e-8
"""Rounding can take all that a context left for other units, and they must stay possible."""


def fit_weights(models: Sequence[NgramModel], dev: TokenText) -> list[float]:
    """The weights under which the mixture best predicts `dev`. They sum to 1.

    Unknown units are left out: the model that knows least would gain most from them.
    """
    predicted = padded_ids(dev)
    predicted = predicted[predicted != SENTENCE_START_ID]
    scores = np.empty((len(models), len(predicted)))
    for model, row in zip(models, scores, strict=True):
        row[:] = model.log10_probabilities(dev)
        release(*model.trie)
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
    ngrams = sum(model.ngrams for model in models)
    check_memory(mixing_bytes([model.sizes for model in models]), f"mixing {ngrams:,} n-grams")
    units = list(dict.fromkeys(chain.from_iterable(model.units for model in models)))
    return model_of(mixed_graph(models, weights, units), units)


def check_weights(weights: Sequence[float], models: int) -> None:
    """Refuse weights that cannot mix so many models."""
    if len(weights) != models:
        raise InputError(f"{models} models have {len(weights)} weights; give one for each")
    if not (0 < sum(weights) < math.inf and min(weights) >= 0):
        raise InputError("weights must be 0 or more, and not all 0; give shares such as 0.7,0.3")


def mixing_bytes(sizes: Sequence[Sequence[int]]) -> int:
    """The memory to mix, and then prune, models with so many n-grams of each order.

    They are taken to share no n-gram. If they do, the mixture may be small enough for memory.
    """
    together = _added_up(sizes)
    small = BYTES_PER_NODE * min(sum(together), MOST_NODES_IN_MEMORY)
    return max(
        pruning_bytes(together), max(small, union_bytes(together)) + pruning_bytes(together[:1])
    )


def _added_up(sizes: Iterable[Sequence[int]]) -> list[int]:
    return list(map(sum, zip_longest(*sizes, fillvalue=0)))


def mixed_graph(
    models: Sequence[NgramModel],
    weights: Sequence[float],
    units: Sequence[str],
    lacks_suffixes: bool = False,
) -> Graph:
    """The mixture over `units`, with every suffix of every n-gram stored too."""
    with progress("Mixing"):
        graph = _union_graph(models, units, lacks_suffixes)
        for block in graph.blocks():
            graph.probability[block.children] = 0
        scratch = graph.new_array(np.int32), graph.new_array()
        for model, weight in zip(models, weights, strict=True):
            _add_model(graph, model.trie, _ids_among(units, model.units), weight, *scratch)
        for block in graph.blocks(by_suffix=[graph.probability]):
            listed = graph.probability[block.children]
            listed[graph.tokens[block.children] == SENTENCE_START_ID] = SMALLEST
            unlisted = 1 - summed_by_context(graph, block, listed)
            normalize_block(graph, block, unlisted.clip(_LEAST_UNLISTED))
    return graph


def _union_graph(models: Sequence[NgramModel], units: Sequence[str], lacks_suffixes: bool) -> Graph:
    """Most models hold their suffixes, so the union is first made without adding any."""
    for model in models:
        model.checked()
    members = [Member(model.trie, _ids_among(model.units, units)) for model in models]
    if lacks_suffixes:
        members = [
            member._replace(dropped=dropped)
            for member, model in zip(members, models, strict=True)
            for dropped in range(max(model.order - 1, 1))
        ]
        shifted = [sizes_of(member.trie)[member.dropped :] for member in members]
        sizes = [len(units), *_added_up(shifted)[1:]]
        check_memory(union_bytes(sizes), "adding the suffixes that a pruned model lacks")
    graph = graph_of(NgramModel(units, union_of(members, len(units))))
    if lacks_suffixes or has_all_suffixes(graph):
        return graph
    del graph
    return _union_graph(models, units, lacks_suffixes=True)


def _ids_among(units: Sequence[str], vocabulary: Sequence[str]) -> Ids:
    index = {unit: number for number, unit in enumerate(vocabulary)}
    return np.array([index.get(unit, ABSENT) for unit in units], np.int32)


def _add_model(
    graph: Graph, trie: Trie, own_ids: Ids, weight: float, own_nodes: Ids, scores: Floats
) -> None:
    """Add one model's share to each n-gram. In a history, a unit that it lacks is its `<unk>`."""
    for block in graph.blocks(own_nodes, by_suffix=[scores]):
        _add_probabilities(graph, block, trie, own_ids, weight, own_nodes, scores)
        # The model may number its units in another order, so it is read out of sequence.
        if block.end_context in graph.level_starts:
            release(*trie)


@lean_kernel
def _add_probabilities(
    graph: Graph,
    block: Block,
    trie: Trie,
    own_ids: Ids,
    weight: float,
    own_nodes: Ids,
    scores: Floats,
) -> None:
    """Also note for each n-gram the model's node, or `ABSENT`, and its log10 probability."""
    for node in range(block.first_child, block.end_child):
        unit, context = own_ids[graph.tokens[node]], own_nodes[graph.parent[node]]
        own, log10_backoff = ABSENT, 0.0
        if 0 <= context < len(trie.log10_backoff):
            own = extension(trie, context, UNKNOWN_ID if unit == ABSENT else unit)
            log10_backoff = trie.log10_backoff[context]
        own_nodes[node] = own
        if own == ABSENT:
            scores[node] = log10_backoff + scores[graph.suffix[node]]
        else:
            scores[node] = trie.log10_probability[own]
        if unit != ABSENT:
            graph.probability[node] += weight * plain(scores[node])
