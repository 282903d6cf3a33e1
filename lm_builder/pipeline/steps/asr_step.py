"""The steps that run an acoustic model, and that measure a model's word error rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpora.support.files import digest_of, read_json, write_json
from lm_builder.models.language_model import ModelSettings
from lm_builder.models.model import load_model
from lm_builder.pipeline.engine.fingerprint import library_versions
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.steps.model_steps import ModelStep
from lm_builder.recognition.asr import ALGORITHM_VERSION, AsrSettings, evaluate_emissions

if TYPE_CHECKING:
    from lm_builder.recognition.acoustic.audio.recording import Recording

_NGRAM_TYPES = ("ngram", "augmented")
_ACOUSTIC_BYTES = 4 << 30


def gets_wer(model: ModelSettings, settings: AsrSettings) -> bool:
    """Any model can rank Whisper's lists, but only an n-gram model can decode emissions."""
    if model.type in _NGRAM_TYPES or not settings.acoustic:
        return model.type in _NGRAM_TYPES
    from lm_builder.recognition.acoustic.pretrained.loading import is_whisper

    return is_whisper(settings.acoustic)


@dataclass(frozen=True, eq=False)
class AcousticStep(Step):
    """Runs the acoustic model on the recordings that have references, once for all rows."""

    acoustic: Path | str
    language: str | None
    beams: int
    audio: Path
    references: Path
    kind = "acoustic"

    def inputs(self) -> Any:
        """A list of recordings names other files, whose content counts too."""
        model = self.acoustic
        files = sorted(model.iterdir()) if isinstance(model, Path) else []
        return [
            [(file.name, _content(file)) for file in files] or str(model),
            [self.language, self.beams, library_versions("transformers", "soundfile", "soxr")],
            [
                (one.name, _content(one.source), one.start, one.seconds, one.channels)
                for one in self._recordings()
            ],
        ]

    def expected_bytes(self) -> int:
        return _ACOUSTIC_BYTES

    def compute(self, folder: Path) -> None:
        from lm_builder.recognition.transcription.stored_output import store_output

        store_output(self.acoustic, self.language, self.beams, self._recordings(), folder)

    def _recordings(self) -> "list[Recording]":
        from lm_builder.recognition.acoustic.audio.listing import list_recordings
        from lm_builder.recognition.transcripts.utterances import read_references
        from lm_builder.recognition.tuning import with_utterances

        said = read_references(self.references)
        recordings = list_recordings(self.audio)
        wanted = [one for one in recordings if one.name in said]
        if not wanted:
            with_utterances(said, [one.name for one in recordings], self.references)  # Raises.
        return wanted


def _content(file: object) -> str | None:
    if not (isinstance(file, Path) and file.is_file()):
        return None
    status = file.stat()
    return _digest(file.absolute(), status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=1 << 17)
def _digest(file: Path, *_version: int) -> str:
    """Every row asks for the hash of every recording."""
    return digest_of(file)


@dataclass(frozen=True, eq=False)
class AsrStep(Step):
    """Decodes emissions, or ranks n-best lists, with a model."""

    model: ModelStep
    settings: AsrSettings
    kind = "asr"
    version = ALGORITHM_VERSION

    def inputs(self) -> Any:
        settings = self.settings
        return [settings.references, settings.dev_references] if settings.acoustic else settings

    def upstream(self) -> Sequence[Step]:
        return [self.model, *self._acoustic_steps]

    @cached_property
    def _acoustic_steps(self) -> list[AcousticStep]:
        """For test, and for dev if there is one."""
        settings = self.settings
        if not (settings.acoustic and settings.audio):
            return []
        language = settings.language or self.model.units.segmenter.corpus.settings.language
        parts = {
            "test": (settings.audio, settings.references),
            "dev": (settings.dev_audio or settings.audio, settings.dev_references),
        }
        return [
            AcousticStep(self.cache, name, settings.acoustic, language, settings.beams, audio, said)
            for name, (audio, said) in parts.items()
            if said
        ]

    def compute(self, folder: Path) -> None:
        from lm_builder.recognition.acoustic.tokens import read_tokens
        from lm_builder.recognition.transcription.stored_output import evaluate_stored

        model, settings = load_model(self.model.model_folder), self.settings
        if settings.emissions and settings.tokens:
            tokens = read_tokens(settings.tokens, settings.blank)
            dev_emissions, dev_said = settings.dev_emissions, settings.dev_references
            dev = (dev_emissions, dev_said) if dev_emissions and dev_said else None
            test = settings.emissions, settings.references
            summary = evaluate_emissions(model, tokens, test, dev)
        else:
            test, *others = [(step.folder, step.references) for step in self._acoustic_steps]
            summary = evaluate_stored(model, test, others[0] if others else None)
        write_json(folder / "asr.json", summary)

    def summary(self) -> dict[str, Any]:
        """The word error rate, and how it was reached."""
        return dict(read_json(self.folder / "asr.json"))
