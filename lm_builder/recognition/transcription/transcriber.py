"""From recordings to words, with weights that are tuned on dev recordings."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from corpora.normalize import Normalizer
from corpora.reading.in_memory import as_source
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.support.training.settings import Device
from lm_builder.models.model import Model, load_model
from lm_builder.recognition.acoustic.audio.listing import GivenAudio, list_recordings
from lm_builder.recognition.acoustic.audio.recording import SAMPLE_RATE, Recording
from lm_builder.recognition.fusion.beam import weights_from
from lm_builder.recognition.hotwords import GivenHotwords, read_hotwords
from lm_builder.recognition.rescoring.second_pass import GivenModel, second_pass_of, weights_to_fit
from lm_builder.recognition.saved_weights import folder_for_weights, save_weights
from lm_builder.recognition.transcripts.timed import Transcript
from lm_builder.recognition.transcripts.utterances import Words, read_references
from lm_builder.recognition.tuning import Weights, choose_weights, with_utterances

if TYPE_CHECKING:
    from lm_builder.recognition.search.decoder import Decoded
    from lm_builder.recognition.transcription.recognizers import Recognizer

GivenReferences = Path | str | Mapping[str, Any]
_MOST_BEAMS = _LARGEST_BATCH = 256


class Recognised(NamedTuple):
    """One recording after the acoustic model has run."""

    name: str
    weights: Weights
    recognizer: "Recognizer[Any]"
    heard: Any

    def transcript(self) -> Transcript:
        """The likeliest words, with their times and confidences."""
        return self.recognizer.best(self.heard, self.weights)

    def nbest(self, size: int = 10) -> "list[Decoded]":
        """At most `size` hypotheses with their costs, best first. Whisper has one a beam."""
        return self.recognizer.nbest(self.heard, self.weights, size)


class Transcriber:
    """A model joined to an acoustic model, which is loaded once, when it is first needed.

    A weight that is given stays fixed. The others are tuned, saved with the model, or defaults.
    """

    def __init__(
        self,
        model: Model | Path | str,
        acoustic: Path | str,
        *,
        language: str | None = None,
        beams: int | None = None,
        lm_weight: float | None = None,
        insertion_penalty: float | None = None,
        letter_bonus: float | None = None,
        hotwords: GivenHotwords = None,
        second_pass: GivenModel | None = None,
        second_pass_weight: float | None = None,
        device: Device = "auto",
        batch_size: int | None = None,
        float32: bool = False,
    ):
        for name, size, most in (
            ("beams", beams, _MOST_BEAMS),
            ("batch_size", batch_size, _LARGEST_BATCH),
        ):
            if size is not None and not 1 <= size <= most:
                raise InputError(f"{name} is {size}; give a number from 1 to {most}")
        if device not in get_args(Device):
            raise InputError(f"unknown device {device!r:.40}; choose from auto, cpu and cuda")
        self._second_pass = second_pass_of(second_pass)
        given = {
            "lm_weight": lm_weight,
            "insertion_penalty": insertion_penalty,
            "letter_bonus": letter_bonus,
            "second_pass_weight": second_pass_weight,
        }
        self._given = weights_to_fit(given, self._second_pass)
        weights_from(self._given)  # Refuses a bad weight before any download.
        self.model = model if isinstance(model, Model) else load_model(model)
        self._hotwords = read_hotwords(hotwords, None)
        self._normalizer = self.model.normalizer or Normalizer()
        self._acoustic = (
            acoustic,
            language or self._normalizer.language,
            device,
            batch_size,
            float32,
        )
        self._beams = beams
        self.failures: dict[str, str] = {}
        """Why each recording of the last call that could not be read was left out."""

    @cached_property
    def recognizer(self) -> "Recognizer[Any]":
        """The two models together."""
        from lm_builder.recognition.acoustic.pretrained.acoustic_model import load_acoustic_model
        from lm_builder.recognition.acoustic.pretrained.whisper import Whisper
        from lm_builder.recognition.transcription.recognizers import (
            CtcRecognizer,
            WhisperRecognizer,
        )

        acoustic = load_acoustic_model(*self._acoustic)
        rest = self.model, self._given, self._beams, self._hotwords, self._second_pass
        if isinstance(acoustic, Whisper):
            return WhisperRecognizer(acoustic, *rest)
        return CtcRecognizer(acoustic, *rest)

    @property
    def weights(self) -> Weights:
        """The weights in use. Tuned ones stay for later calls."""
        return self.recognizer.weights

    def each(
        self,
        audio: GivenAudio,
        *,
        dev_audio: GivenAudio = None,
        dev_reference: GivenReferences | None = None,
        save_weights: bool = False,
        sample_rate: int = SAMPLE_RATE,
    ) -> Iterator[Recognised]:
        """Each recording as it is done, in order. `dev_reference` may name some of `audio`."""
        recordings = list_recordings(audio, sample_rate)
        if dev_audio is not None and dev_reference is None:
            raise InputError("--dev-audio needs what was said in it; add --dev-reference")
        if save_weights:
            folder_for_weights(self.model)
        self.failures = {}
        known: dict[str, tuple[Any, Weights]] = {}
        if dev_reference is not None:
            dev = recordings if dev_audio is None else list_recordings(dev_audio, sample_rate)
            known = self._tune(dev, dev_reference, recordings)
        else:
            log.info(f"Using {self.weights}")
        if save_weights:
            self._save()
        fresh = self.recognizer.hear(
            [one for one in recordings if one.name not in known], self.weights
        )
        for recording in recordings:
            name = recording.name
            heard, weights = known.pop(name) if name in known else (next(fresh)[1], self.weights)
            if isinstance(heard, InputError):
                self._leave_out(recording.name, heard)
            else:
                yield Recognised(recording.name, weights, self.recognizer, heard)
        next(fresh, None)  # Ends its progress bar.

    def _tune(
        self, dev: Sequence[Recording], reference: GivenReferences, wanted: Sequence[Recording]
    ) -> dict[str, tuple[Any, Weights]]:
        """What was heard of the wanted recordings in dev, with weights not tuned on them."""
        listed = read_references(reference, normalizer=self._normalizer)
        origin = as_source(reference, "the dev references")
        said = with_utterances(listed, {one.name: one for one in dev}, origin)
        if self._given["lm_weight"] == 0:
            return {}
        dev, heard = [one for one in dev if one.name in said], {}
        identities = {one.identity for one in wanted}
        shared = {one.name for one in dev if one.identity in identities}
        for name, found in self.recognizer.hear(dev, None):
            if not isinstance(found, InputError):
                heard[name] = found
            elif name not in shared:
                self._leave_out(name, found)
        references: dict[str, Words] = {name: said[name] for name in heard}
        if not references:
            raise InputError("none of the dev recordings could be read, so nothing can be tuned")
        tune = self.recognizer.tuner(heard, references)
        overall = tune(sorted(references))
        chosen = choose_weights(
            lambda names: overall if len(names) == len(references) else tune(names),
            references,
            shared & heard.keys(),
        )
        self.recognizer.weights = overall
        return {name: (heard[name], weights) for name, weights in chosen.items()}

    def _save(self) -> None:
        save_weights(self.model, self.recognizer.weights_name, self.weights)

    def _leave_out(self, name: str, error: InputError) -> None:
        self.failures[name] = str(error)
        log.warning(f"Left out {name}: {error}")


class Transcription(dict[str, Transcript]):
    """The transcript of each recording, by id."""

    weights: Weights
    """Those that were used, or tuned on all of dev."""
    failures: dict[str, str]
    """Why each recording that could not be read was left out."""


def transcribe(
    model: Model | Path | str,
    audio: GivenAudio,
    acoustic: Path | str,
    *,
    dev_audio: GivenAudio = None,
    dev_reference: GivenReferences | None = None,
    save_weights: bool = False,
    sample_rate: int = SAMPLE_RATE,
    **options: Any,
) -> Transcription:
    """Transcribe with a Whisper or CTC model. The other options are `Transcriber`'s."""
    transcriber = Transcriber(model, acoustic, **options)
    recognised = transcriber.each(
        audio,
        dev_audio=dev_audio,
        dev_reference=dev_reference,
        save_weights=save_weights,
        sample_rate=sample_rate,
    )
    found = Transcription((one.name, one.transcript()) for one in recognised)
    found.weights, found.failures = transcriber.weights, transcriber.failures
    return found
