"""Entropy pruning that refits what it keeps.

The whole model says how often it would use each n-gram. The pruned one is the maximum-likelihood
model of that usage, so it has the least relative entropy for its n-grams.
"""

import math

import numpy as np

from corpora.support.errors import InputError
from corpora.support.memory.limit import check_memory
from corpora.support.progress import progress
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.graph import (
    Graph,
    graph_of,
    has_all_suffixes,
    mass_below,
    model_of,
    normalize_block,
    pruning_bytes,
)
from lm_builder.ngram.refit.mix import mixed_graph
from lm_builder.ngram.refit.prune.removal import Pruning
from lm_builder.ngram.refit.prune.usage import expected_usage, refit

_SHARE_PER_ROUND = 0.4
"""How much of the excess one round aims to remove."""
_LAST_ROUND_SHARES = 0.005, 0.1
"""The excess that may go in one round, as a share of the budget, if little or nearly all stays.

Small last rounds choose better where much is removed, and cost little time there.
"""
_SAMPLED_LOSSES = 50_000
_ROUND_REFIT_STEPS = 1
_FINAL_REFIT_STEPS = 6


def prune(
    model: NgramModel, max_ngrams: int | None = None, threshold: float | None = None
) -> NgramModel:
    """Prune to at most `max_ngrams`, or by `threshold`, or by both. Unigrams always stay.

    With a threshold, n-grams go whose removal raises perplexity by at most that share.
    """
    if max_ngrams is not None:
        check_budget(max_ngrams, len(model.units))
    check_threshold(threshold)
    budget = model.ngrams if max_ngrams is None else min(max_ngrams, model.ngrams)
    if threshold is None and budget == model.ngrams:
        return model
    check_memory(pruning_bytes(model.sizes), f"pruning {model.ngrams:,} n-grams")
    return model_of(prune_graph(_sound_graph(model), budget, threshold), model.units)


def _sound_graph(model: NgramModel) -> Graph:
    """The model with all suffixes, and with contexts that sum to 1."""
    graph = graph_of(model)
    if not has_all_suffixes(graph):
        del graph
        return mixed_graph([model], [1.0], model.units, lacks_suffixes=True)
    below = mass_below(graph)
    for block in graph.blocks(below, by_suffix=[graph.probability]):
        normalize_block(graph, block, below[block.contexts] * graph.backoff[block.contexts])
    return graph


def check_budget(max_ngrams: int, units: int) -> None:
    """Refuse a budget that cannot hold a unigram for each unit."""
    if max_ngrams < units:
        raise InputError(
            f"a budget of {max_ngrams:,} n-grams is below the {units:,} units, and each unit "
            "needs a unigram; raise the budget, or use fewer units"
        )


def check_threshold(threshold: float | None) -> None:
    """Refuse a threshold that is no rise in perplexity."""
    if threshold is not None and not 0 < threshold < math.inf:
        raise InputError(f"the threshold is {threshold}; give a number above 0, such as 1e-7")


def prune_graph(graph: Graph, budget: int, threshold: float | None = None) -> Graph:
    """Remove the cheapest n-grams in rounds, and refit after each. The argument is used up."""
    if threshold is None and graph.ngrams <= budget:
        return graph
    free_cost = -math.inf if threshold is None else math.log1p(threshold)
    last_excess = budget * float(np.interp(budget, (0, graph.ngrams), _LAST_ROUND_SHARES))
    with progress("Pruning") as bar:
        pruning = Pruning(graph, expected_usage(graph))
        while pruning.removable:
            cost, most = _plan_round(pruning, budget, last_excess, free_cost)
            if not most:
                break
            pruning.remove_cheap(cost, most)
            refit(pruning.graph, pruning.usage, _ROUND_REFIT_STEPS)
            bar.advance(status=f"{pruning.graph.ngrams:,} n-grams")
        refit(pruning.graph, pruning.usage, _FINAL_REFIT_STEPS)
    return pruning.graph


def _plan_round(
    pruning: Pruning, budget: int, last_excess: float, free_cost: float
) -> tuple[float, int]:
    """Give a round's credits. Returns the highest cost that it accepts, and how many may go.

    That cost is never below the cheapest one, so each round removes something.
    """
    sample, losses = pruning.sample(_SAMPLED_LOSSES)
    if losses.min() <= free_cost:
        pruning.give_credits(-math.inf, sample)
        return min(float(np.median(losses)), free_cost), pruning.graph.ngrams
    if (excess := pruning.graph.ngrams - budget) <= 0:
        return 0.0, 0
    aim = excess if excess <= last_excess else _SHARE_PER_ROUND * excess
    share = min(aim / pruning.removable, 0.5)
    credits = pruning.give_credits(float(np.quantile(losses, share)), sample)
    # A removal can free a prefix and a suffix, so more may go than were in sight.
    return float(np.quantile(losses - credits, share)), min(excess, math.ceil(1.5 * aim))
