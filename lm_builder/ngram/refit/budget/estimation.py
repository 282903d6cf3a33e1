"""The best n-gram model that we can find within a number of n-grams.

A far larger Kneser-Ney model is grown and then pruned, as in VariKN (Siivola, Hirsimäki and
Virpioja 2007). Here counts alone decide what is grown, the discounts of many classes of n-grams
are fitted on held-out text, and the pruning is that of `prune/`.
"""

import numpy as np

from corpora.support.progress import progress
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.classes import classify
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.budget.smoothing import Discounting, smooth
from lm_builder.ngram.refit.budget.tuning import tune_effects
from lm_builder.ngram.refit.graph import Graph, model_of
from lm_builder.ngram.refit.prune.rounds import check_budget, prune_graph


def estimate_within_budget(
    train: TokenText, dev: TokenText | None, order: int, max_ngrams: int, memory: int | None = None
) -> NgramModel:
    """A model of `max_ngrams` n-grams up to `order`, or of all if the text has fewer.

    Without `dev`, the discounts are tuned on a tenth of `train`, and then all of it is counted.
    """
    graph = candidate_graph(train, dev, order, max_ngrams, memory)
    return model_of(prune_graph(graph, max_ngrams), train.vocabulary)


def candidate_graph(
    train: TokenText, dev: TokenText | None, order: int, max_ngrams: int, memory: int | None
) -> Graph:
    """The smoothed model from which `max_ngrams` are then chosen."""
    check_budget(max_ngrams, len(train.vocabulary))
    with progress("Growing and smoothing"):
        if dev is None:
            # Whole stretches, as neighbouring sentences are more alike than new text will be.
            held = np.arange(len(train)) * 100 // max(len(train), 1) % 10 == 9
            rest = train.select(~held)
            graph, counts = grow(rest, order, max_ngrams, memory)
            effects = tune_effects(graph, classify(graph, counts, rest), train.select(held))
        graph, counts = grow(train, order, max_ngrams, memory)
        classes = classify(graph, counts, train)
        if dev is not None:
            effects = tune_effects(graph, classes, dev.in_vocabulary(train.vocabulary))
        smooth(graph, classes, Discounting(classes).discounts(effects))
    return graph
