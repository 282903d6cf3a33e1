"""The best n-gram model that we can find within a number of n-grams.

A far larger Kneser-Ney model is grown and then pruned, as in VariKN (Siivola, Hirsimäki and
Virpioja 2007). Here counts alone decide what is grown, the smoothing is that of `smoothing/`, and
the pruning is that of `prune/`.
"""

from corpora.support.progress import progress
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.budget.stretches import in_stretches, sample_of
from lm_builder.ngram.refit.graph import Graph, model_of
from lm_builder.ngram.refit.prune.rounds import check_budget, prune_graph
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.fitting import fit_weigher
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.refit.smoothing.weighing import smooth

TRAINING_UNITS_A_DEV_UNIT = 64
_ENOUGH_DEV_UNITS = 30_000
"""With less dev than both of these ask for, the fit starts on a part of the training text."""
_UNITS_FOR_A_START = 600_000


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

    def fitted_on_a_tenth(text: TokenText) -> Weigher:
        held = ~in_stretches(text, 0.9, stretches=10)
        evidence = evidence_of(text.select(~held))
        weigher = Weigher(evidence.width, [1.0])
        fit_weigher(weigher, evidence, text.select(held))
        return weigher

    with progress("Growing and smoothing"):
        weigher = None
        if dev is None:
            weigher = fitted_on_a_tenth(train)
        elif len(dev.ids) < min(_ENOUGH_DEV_UNITS, len(train.ids) / TRAINING_UNITS_A_DEV_UNIT):
            weigher = fitted_on_a_tenth(sample_of(train, _UNITS_FOR_A_START))
        evidence = evidence_of(train)
        weigher = weigher or Weigher(evidence.width, [1.0])
        if dev is not None:
            fit_weigher(weigher, evidence, dev.in_vocabulary(train.vocabulary))
        return smooth(evidence, weigher)
