"""A recipe's `asr:` section: the word error rate of a model on a CTC model's emissions."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from corpora.support.errors import InputError
from corpora.support.settings import InputFile, Settings

if TYPE_CHECKING:
    from lm_builder.models.model import Model

ALGORITHM_VERSION = 2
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
    from lm_builder.recognition.acoustic.frames import greedy_text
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
    found = dict(decoding.best())
    normalize, references = model.normalizer.words, list(scored.values())

    def greedy_errors(emissions: Mapping[str, Any], said: Mapping[str, list[str]]) -> int:
        heard = [normalize(greedy_text(emissions[name], tokens)) for name in said]
        return int(word_errors(list(said.values()), heard).sum())

    rates = error_rates(references, [normalize(" ".join(found[name])) for name in scored])
    dev = decoding.dev_references
    if settings.dev_emissions:
        frames = [decoding.dev_emissions[name] for name in dev]
        dev_texts = [
            one.text for one in decoding.decoder.decode_batch(frames, decoding.dev_weights)
        ]
    else:
        dev_texts = [" ".join(found[name]) for name in dev]
    dev_errors = word_errors(list(dev.values()), list(map(normalize, dev_texts))).tolist()
    dev_words = [len(words) for words in dev.values()]
    used = Counter(decoding.weights[name] for name in scored)
    return {
        **rates.as_json(),
        "greedy_wer": greedy_errors(decoding.emissions, scored) / rates.words,
        "dev_wer": sum(dev_errors) / sum(dev_words),
        "dev_greedy_wer": greedy_errors(decoding.dev_emissions, dev) / sum(dev_words),
        "dev_errors": dev_errors,
        "dev_words": dev_words,
        "weights": [{**weights.as_json(), "utterances": times} for weights, times in used.items()],
    }
