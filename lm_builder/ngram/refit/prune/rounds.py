"""Entropy pruning that refits what it keeps.

The whole model says how often it would use each n-gram. The pruned one is the maximum-likelihood
model of that usage, so it has the least relative entropy for its n-grams.
"""

import math

import numpy as np

from corpora.support.errors import InputError
from corpora.support.progress import progress
from corpora.tokens import Floats, Ids
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.graph import (
    Graph,
    graph_of,
    has_all_suffixes,
    mass_below,
    model_of,
    normalize,
)
from lm_builder.ngram.refit.mix import mixed_graph
from lm_builder.ngram.refit.prune.removal import (
    count_dependants,
    removal_credits,
    removal_losses,
    remove_cheap,
)
from lm_builder.ngram.refit.prune.usage import Usage, expected_usage, refit

_SHARE_PER_ROUND = 0.4
"""How much of the excess one round aims to remove."""
_LAST_ROUND_SHARE = 0.005
"""An excess of this share of the budget may go in one round."""
_SAMPLED_LOSSES = 50_000
_ROUND_REFIT_STEPS = 2
_FINAL_REFIT_STEPS = 10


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
    graph = graph_of(model)
    if has_all_suffixes(graph):
        normalize(graph, graph.backoff * mass_below(graph))
    else:
        graph = mixed_graph([model], [1.0], model.units)
    return model_of(prune_graph(graph, budget, threshold), model.units)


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
    with progress("Pruning") as bar:
        usage = expected_usage(graph)
        while True:
            dependants = count_dependants(graph)
            credits, cost, most = _plan_round(graph, usage, dependants, budget, free_cost)
            if not most:
                break
            kept = remove_cheap(graph, usage, dependants, credits, cost, most)
            graph, usage = graph.select(kept), Usage(*(counts[kept] for counts in usage))
            refit(graph, usage, _ROUND_REFIT_STEPS)
            bar.advance(status=f"{graph.ngrams:,} n-grams")
        refit(graph, usage, _FINAL_REFIT_STEPS)
    return graph


def _plan_round(
    graph: Graph, usage: Usage, dependants: Ids, budget: int, free_cost: float
) -> tuple[Floats, float, int]:
    """The next round's credits, the highest cost that it accepts, and how many it may remove.

    That cost is never below the cheapest one, so each round removes something.
    """
    removable, no_credits = np.flatnonzero(dependants == 0), np.zeros(len(dependants))
    if not len(removable):
        return no_credits, 0.0, 0
    sample = removable[:: 1 + len(removable) // _SAMPLED_LOSSES].astype(np.int32)
    losses = removal_losses(graph, usage, sample)
    if losses.min() <= free_cost:
        return no_credits, min(float(np.median(losses)), free_cost), graph.ngrams
    excess = max(graph.ngrams - budget, 0)
    aim = excess if excess <= _LAST_ROUND_SHARE * budget else _SHARE_PER_ROUND * excess
    share = min(aim / len(removable), 0.5)
    credits = removal_credits(graph, usage, dependants, float(np.quantile(losses, share)))
    cost = float(np.quantile(losses - credits[sample], share))
    # A removal can free a prefix and a suffix, so more may go than were in sight.
    return credits, cost, min(excess, math.ceil(1.5 * aim))
