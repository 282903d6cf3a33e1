"""The best n-gram model that we can find within a number of n-grams.

A far larger Kneser-Ney model is grown and then pruned, as in VariKN (Siivola, Hirsimäki and
Virpioja 2007). Here counts alone decide what is grown, the smoothing is that of `smoothing/`, and
the pruning is that of `prune/`.
"""

import numpy as np

from corpora.support.progress import progress
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.graph import Graph, model_of
from lm_builder.ngram.refit.prune.rounds import check_budget, prune_graph
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.fitting import fit_weigher
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.refit.smoothing.weighing import smooth


def estimate_within_budget(
    train: TokenText,
    dev: TokenText | None,
    order: int,
    max_ngrams: int | None,
    memory: int | None = None,
) -> NgramModel:
    """A model of `max_ngrams` n-grams up to `order`, or of all if the text has fewer.

    With no budget it has all the n-grams that are worth having. Without `dev`, the smoothing is
    fitted on a tenth of `train`, and then all of it is counted.
    """
    graph = candidate_graph(train, dev, order, max_ngrams, memory)
    return model_of(prune_graph(graph, max_ngrams or graph.ngrams), train.vocabulary)


def candidate_graph(
    train: TokenText, dev: TokenText | None, order: int, max_ngrams: int | None, memory: int | None
) -> Graph:
    """The smoothed model from which `max_ngrams` are then chosen."""
    if max_ngrams is not None:
        check_budget(max_ngrams, len(train.vocabulary))

    def evidence_of(text: TokenText) -> Evidence:
        return Evidence(grow(text, order, max_ngrams, memory), [text])

    with progress("Growing and smoothing"):
        # Whole stretches, as neighbouring sentences are more alike than new text will be.
        held = np.arange(len(train)) * 100 // max(len(train), 1) % 10 == 9
        evidence = evidence_of(train.select(~held) if dev is None else train)
        weigher = Weigher(evidence.width, [1.0])
        tuning = train.select(held) if dev is None else dev.in_vocabulary(train.vocabulary)
        fit_weigher(weigher, evidence, tuning)
        if dev is None:
            del evidence
            evidence = evidence_of(train)
        return smooth(evidence, weigher)
