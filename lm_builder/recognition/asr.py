"""A recipe's `asr:` section: the word error rate of a model with an acoustic model."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from corpora.support.errors import InputError
from corpora.support.settings import InputFile, Settings

if TYPE_CHECKING:
    from corpora.normalize import Normalizer
    from lm_builder.models.model import Model
    from lm_builder.recognition.acoustic.tokens import AcousticTokens
    from lm_builder.recognition.tuning import Weights

ALGORITHM_VERSION = 2
"""Raise it when the same settings give another result, so that caches are not reused."""


class AsrSettings(Settings):
    """What each model's word error rate is measured on: audio, or a CTC model's emissions."""

    references: InputFile
    """What was said: lines of an utterance id and its words."""
    dev_references: InputFile | None = None
    """What was said in the utterances to tune on. Without them, each half tunes for the other."""
    acoustic: Annotated[InputFile | str, Field(union_mode="left_to_right")] | None = None
    """A Whisper or CTC model: a folder, or else its Hugging Face name."""
    audio: InputFile | None = None
    """The recordings for `acoustic`: a folder, a `wav.scp` or a manifest."""
    dev_audio: InputFile | None = None
    """The recordings of `dev_references`, if they are not in `audio`."""
    language: str | None = None
    """The acoustic model's code for the language; by default the corpus's."""
    beams: int = Field(10, ge=1, le=256)
    """The length of Whisper's n-best lists."""
    emissions: InputFile | None = None
    """In place of audio, a CTC model's output: an `.npz` file with an array for each utterance."""
    tokens: InputFile | None = None
    """That model's `tokens.txt` or `vocab.json`."""
    dev_emissions: InputFile | None = None
    """The emissions of `dev_references`."""
    blank: str | None = None
    """The CTC blank, if it is not called `<blk>`, `<blank>` or `<pad>`."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        of_audio = self.acoustic, self.audio, self.dev_audio, self.language
        of_emissions = self.emissions, self.tokens, self.dev_emissions, self.blank
        used, unused = (of_audio, of_emissions) if any(of_audio) else (of_emissions, of_audio)
        if not all(used[:2]) or any(unused):
            raise ValueError("give either `acoustic` and `audio`, or `emissions` and `tokens`")
        if self.emissions and (self.dev_emissions is None) != (self.dev_references is None):
            raise ValueError("`dev_emissions` and `dev_references` go together; give both")
        if self.dev_audio and not self.dev_references:
            raise ValueError("`dev_audio` needs what was said in it; add `dev_references`")
        return self


class Outcome(NamedTuple):
    """Some utterances by id: what was said, and the texts with and without the model."""

    references: Mapping[str, list[str]]
    found: Mapping[str, str]
    alone: Mapping[str, str]


def evaluate_emissions(
    model: "Model",
    tokens: "AcousticTokens",
    test: tuple[Path, Path],
    dev: tuple[Path, Path] | None,
) -> dict[str, Any]:
    """Decode and score; `test` and `dev` are emissions and references.

    No utterance is decoded with weights that were tuned on it.
    """
    from lm_builder.recognition.acoustic.frames import greedy_text
    from lm_builder.recognition.search.decoding import Decoding
    from lm_builder.recognition.transcripts.utterances import read_references
    from lm_builder.recognition.tuning import with_utterances

    normalizer = normalizer_of(model)
    emissions, references = test
    listed = read_references(references, normalizer=normalizer)
    decoding = Decoding(
        model, emissions, tokens, dev_reference=(dev or test)[1], dev_emissions=dev and dev[0]
    )
    said = with_utterances(listed, decoding.emissions, references)
    found = {name: transcript.text for name, transcript in decoding.transcripts()}
    greedy = {name: greedy_text(decoding.emissions[name], tokens) for name in said}
    on_test = on_dev = Outcome(said, found, greedy)
    if dev:
        frames = {name: decoding.dev_emissions[name] for name in decoding.dev_references}
        decoded = decoding.decoder.decode_batch(frames, decoding.dev_weights)
        on_dev = Outcome(
            decoding.dev_references,
            {name: transcript.text for name, transcript in decoded.items()},
            {name: greedy_text(one, tokens) for name, one in frames.items()},
        )
    return summary_of(on_test, on_dev, (decoding.weights[name] for name in said), normalizer)


def normalizer_of(model: "Model") -> "Normalizer":
    """What makes references and hypotheses comparable."""
    if model.normalizer is None:
        raise InputError("scoring needs the model's normalisation; give a model folder")
    return model.normalizer


def summary_of(
    test: Outcome, dev: Outcome, weights: Iterable["Weights"], normalizer: "Normalizer"
) -> dict[str, Any]:
    """A row's figures. `weights` are those of each test utterance."""
    from lm_builder.evaluation.error_rates import error_rates, word_errors

    def pairs(part: Outcome, texts: Mapping[str, str]) -> tuple[list[list[str]], list[list[str]]]:
        heard = [normalizer.words(texts[name]) for name in part.references]
        return list(part.references.values()), heard

    rates = error_rates(*pairs(test, test.found))
    dev_errors = word_errors(*pairs(dev, dev.found)).tolist()
    dev_words = [len(words) for words in dev.references.values()]
    used = Counter(weights)
    return {
        **rates.as_json(),
        "greedy_wer": int(word_errors(*pairs(test, test.alone)).sum()) / rates.words,
        "dev_wer": sum(dev_errors) / sum(dev_words),
        "dev_greedy_wer": int(word_errors(*pairs(dev, dev.alone)).sum()) / sum(dev_words),
        "dev_errors": dev_errors,
        "dev_words": dev_words,
        "weights": [{**one.as_json(), "utterances": times} for one, times in used.items()],
    }
