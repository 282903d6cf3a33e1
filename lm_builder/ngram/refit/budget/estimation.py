"""The best n-gram model that we can find within a number of n-grams.

A far larger Kneser-Ney model is grown and then pruned, as in VariKN (Siivola, Hirsimäki and
Virpioja 2007). Here a rough gain decides what is grown, the smoothing is that of `smoothing/`, and
the pruning is that of `prune/`.
"""

from pathlib import Path

from corpora.splits import in_stretches, sample_of
from corpora.support.cores.shards import Sharded, finish, shard_folder
from corpora.support.progress import progress
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.growing import Grown, grow
from lm_builder.ngram.refit.budget.limits import wanted_for
from lm_builder.ngram.refit.graph import Graph, model_of
from lm_builder.ngram.refit.prune.rounds import check_budget, prune_graph
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.fitting import fit_weigher
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.refit.smoothing.weighing import smooth

TRAINING_UNITS_A_DEV_UNIT = 64
_ENOUGH_DEV_UNITS = 30_000
"""With less dev than both of these ask for, the fit starts on a part of the training text."""
_LEAST_UNITS_FOR_A_START, _SHARE_FOR_A_START = 600_000, 0.5
_MOST_UNITS_FOR_A_START = 20_000_000


def estimate_within_budget(
    train: TokenText,
    dev: TokenText | None,
    order: int,
    max_ngrams: int | None,
    folder: Path | None = None,
) -> NgramModel:
    """A model of `max_ngrams` n-grams up to `order`, or of all if the text has fewer.

    With no budget it has all the n-grams that are worth having. Without `dev`, the smoothing is
    fitted on a tenth of `train`, and then all of it is counted. Shards are kept in `folder`.
    """
    graph = candidate_graph(train, dev, order, max_ngrams, folder)
    return model_of(prune_graph(graph, max_ngrams or graph.ngrams), train.vocabulary)


def candidate_shards(
    train: TokenText, order: int, max_ngrams: int | None, folder: Path
) -> Sharded[Grown]:
    """The part of `candidate_graph` that reads the whole text."""
    if max_ngrams is not None:
        check_budget(max_ngrams, len(train.vocabulary))
    return grow(train, order, wanted_for(max_ngrams), folder / f"candidates-for-{max_ngrams}")


def candidate_graph(
    train: TokenText,
    dev: TokenText | None,
    order: int,
    max_ngrams: int | None,
    folder: Path | None = None,
) -> Graph:
    """The smoothed model from which `max_ngrams` are then chosen."""

    def fitted_on_a_tenth(units: float) -> Weigher:
        text = sample_of(train, min(units, _MOST_UNITS_FOR_A_START))
        held = ~in_stretches(text, 0.9, stretches=10)
        # The weigher should meet contexts that lack as many of their n-grams as in the whole.
        wanted = wanted_for(max_ngrams).times(text.predicted_tokens / train.predicted_tokens)
        wanted = wanted._replace(most=wanted.most + len(text.vocabulary))
        with shard_folder(folder and folder / f"start-for-{max_ngrams}") as scratch:
            grown = finish(grow(text.select(~held), order, wanted, scratch))
            evidence = Evidence(grown.graph(), grown.tallies())
        weigher = Weigher(evidence.width, [1.0])
        fit_weigher(weigher, evidence, text.select(held))
        return weigher

    with progress("Growing and smoothing"), shard_folder(folder) as kept:
        grown = finish(candidate_shards(train, order, max_ngrams, kept))
        weigher, units = None, len(train.ids)
        if dev is None:
            weigher = fitted_on_a_tenth(units)
        elif len(dev.ids) < min(_ENOUGH_DEV_UNITS, units / TRAINING_UNITS_A_DEV_UNIT):
            weigher = fitted_on_a_tenth(max(_LEAST_UNITS_FOR_A_START, _SHARE_FOR_A_START * units))
        evidence = Evidence(grown.graph(), grown.tallies())
        weigher = weigher or Weigher(evidence.width, [1.0])
        if dev is not None:
            fit_weigher(weigher, evidence, dev.in_vocabulary(train.vocabulary))
        return smooth(evidence, weigher)
