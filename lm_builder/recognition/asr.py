"""A recipe's `asr:` section: the word error rate of a model on a CTC model's emissions."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from corpora.support.errors import InputError
from corpora.support.settings import InputFile, Settings

if TYPE_CHECKING:
    from lm_builder.models.model import Model

ALGORITHM_VERSION = 1
"""Raise it when the same settings give another result, so that caches are not reused."""


class AsrSettings(Settings):
    """What to decode with each n-gram model."""

    emissions: InputFile
    """A CTC model's output: an `.npz` file with one array for each utterance."""
    tokens: InputFile
    """That model's `tokens.txt` or `vocab.json`."""
    references: InputFile
    """What was said: lines of an utterance id and its words."""
    dev_emissions: InputFile | None = None
    """Emissions to tune the weights on. Without them, each half tunes for the other."""
    dev_references: InputFile | None = None
    """What was said in `dev_emissions`."""
    blank: str | None = None
    """The CTC blank, if it is not called `<blk>`, `<blank>` or `<pad>`."""

    @model_validator(mode="after")
    def _dev_is_whole(self) -> Self:
        if (self.dev_emissions is None) != (self.dev_references is None):
            raise ValueError("`dev_emissions` and `dev_references` go together; give both")
        return self


def evaluate_asr(model: "Model", settings: AsrSettings) -> dict[str, Any]:
    """Decode and score. No utterance is decoded with weights that were tuned on it."""
    from lm_builder.evaluation.error_rates import error_rates, word_errors
    from lm_builder.recognition.acoustic.emissions import greedy_text
    from lm_builder.recognition.acoustic.tokens import read_tokens
    from lm_builder.recognition.search.decoding import Decoding
    from lm_builder.recognition.transcripts.utterances import read_references
    from lm_builder.recognition.tuning import with_utterances

    if model.normalizer is None:
        raise InputError("scoring needs the model's normalisation; give a model folder")
    tokens = read_tokens(settings.tokens, settings.blank)
    listed = read_references(settings.references, normalizer=model.normalizer)
    decoding = Decoding(
        model,
        settings.emissions,
        tokens,
        dev_reference=settings.dev_references or settings.references,
        dev_emissions=settings.dev_emissions,
    )
    scored = with_utterances(listed, decoding.emissions, settings.references)
    references, found = list(scored.values()), dict(decoding.best())
    hypotheses = [found[name] for name in scored]
    greedy = [
        model.normalizer.words(greedy_text(decoding.emissions[name], tokens)) for name in scored
    ]
    rates = error_rates(references, hypotheses)
    used = Counter(decoding.weights[name] for name in scored)
    return {
        **rates.as_json(),
        "greedy_wer": int(word_errors(references, greedy).sum()) / rates.words,
        "weights": [{**weights.as_json(), "utterances": times} for weights, times in used.items()],
    }
