"""One model from several corpora: a model of each, mixed for the dev text."""

from collections.abc import Mapping, Sequence

from corpora.support.progress import log
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.mix import fit_weights, mix
from lm_builder.ngram.refit.prune.rounds import prune


def mix_sources(
    sources: Mapping[str, NgramModel],
    dev: TokenText,
    max_ngrams: int | None = None,
    source_weights: Mapping[str, float] | None = None,
) -> NgramModel:
    """Mix the models of some named texts, and prune the mixture to `max_ngrams`.

    The sources that `source_weights` leaves out share the rest of 1, as fitted on `dev`.
    """
    models = list(sources.values())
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
