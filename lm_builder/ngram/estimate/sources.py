"""One model from several corpora: a model of each, mixed for the dev text."""

from collections.abc import Mapping, Sequence

from corpora.support.progress import log
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.estimation import candidate_graph
from lm_builder.ngram.refit.graph import BYTES_PER_NODE, check_memory, model_of
from lm_builder.ngram.refit.mix import fit_weights, mix
from lm_builder.ngram.refit.prune.rounds import prune


def estimate_from_sources(
    sources: Mapping[str, TokenText],
    dev: TokenText,
    order: int,
    prune_counts: Sequence[int] = (),
    max_ngrams: int | None = None,
    memory: int | None = None,
    source_weights: Mapping[str, float] | None = None,
    tuned: bool = False,
) -> NgramModel:
    """Mix a model of each named text, and prune the mixture to `max_ngrams`.

    The sources that `source_weights` leaves out share the rest of 1, as fitted on `dev`.
    """
    models = [
        estimate(text, order, prune_counts, memory)
        if max_ngrams is None and not tuned
        else model_of(candidate_graph(text, dev, order, max_ngrams, memory), text.vocabulary)
        for text in sources.values()
    ]
    check_memory(BYTES_PER_NODE * sum(model.ngrams for model in models), memory)
    weights = _weights(models, [(source_weights or {}).get(name) for name in sources], dev)
    shares = (f"{name} {weight:.3f}" for name, weight in zip(sources, weights, strict=True))
    log.info("Mixing the sources: %s", ", ".join(shares))
    return prune(mix(models, weights), max_ngrams)


def _weights(
    models: Sequence[NgramModel], given: Sequence[float | None], dev: TokenText
) -> list[float]:
    stated = sum(filter(None, given))
    if all(given):
        return [weight / stated for weight in filter(None, given)]
    fitted = fit_weights(models, dev)
    free = sum(fit for fit, weight in zip(fitted, given, strict=True) if not weight)
    return [weight or fit * (1 - stated) / free for fit, weight in zip(fitted, given, strict=True)]
