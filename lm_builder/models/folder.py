"""The stored form of a model: a folder that stands alone and can be moved."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from corpora.reading.lines import read_lines
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.settings import WITH_OWN_FIELDS, Settings
from corpora.support.stored import Stored
from lm_builder.models.language_model import LanguageModel, ModelSettings
from lm_builder.models.open_vocabulary import OpenVocabulary
from lm_builder.models.parts import Part, check_parts, describe_parts
from lm_builder.models.registry import MODELS
from lm_builder.models.spelling_model import SpellingModel
from segmentation.trained import SEGMENTER_FILE, StoredSegmenter, TrainedSegmenter
from segmentation.units.marking import Marking, Style
from segmentation.units.tokenizer import Tokenizer

MODEL_FILE = "model.json"
SEGMENTER_FOLDER = "segmenter"
UNITS_FILE = "units.txt"


class SourceFile(Settings):
    """A text that a model was made from."""

    role: str
    """`train`, `dev` or `test`."""
    name: str
    """The file's name without its folders, which are nobody else's business; or its address."""
    sha256: str


class _StoredModel(Stored):
    normalizer: dict[str, Any]
    segmenter: dict[str, Any]
    """These two are for readers. The segmenter's own folder is what loading goes by."""
    marking: Style
    marker: str
    model: Annotated[ModelSettings, MODELS.validator(), WITH_OWN_FIELDS]
    unknown_weight: float = Field(gt=0, lt=1)
    spelling_vocabulary_mass: float = Field(ge=0, lt=1)
    sources: tuple[SourceFile, ...]
    parts: dict[str, Part]
    seal: str | None
    """A hash that binds the parts to the settings that decide how they are read."""

    @classmethod
    def migrate(cls, values: dict[str, Any], version: int) -> dict[str, Any]:
        return values | {"sources": [], "parts": {}, "seal": None} if version == 1 else values

    def due_seal(self) -> str:
        parts = {name: [part.bytes, part.sha256] for name, part in self.parts.items()}
        weights = self.unknown_weight, self.spelling_vocabulary_mass
        sealed = [self.marking, self.marker, self.model.type, *weights, parts]
        return hashlib.sha256(json.dumps(sealed, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class ModelFolder:
    """A model folder whose `model.json` has been read. Its other files are read on demand."""

    path: Path
    settings: ModelSettings
    marking: Marking
    open_vocabulary: OpenVocabulary
    sources: Sequence[SourceFile]
    parts: Mapping[str, Part]
    """Every file but `model.json`. A folder of format version 1 lists no sources and no parts."""

    @classmethod
    def open(cls, path: Path) -> "ModelFolder":
        """Read and check `model.json`."""
        if not (path / MODEL_FILE).is_file():
            raise InputError(
                f"not a model folder: it has no {MODEL_FILE}; a run leaves its models in "
                "models/NAME",
                path,
            )
        stored = _StoredModel.read(path / MODEL_FILE)
        if (stored.parts or stored.seal) and stored.seal != stored.due_seal():
            raise InputError(
                "is damaged: it was edited, and no longer fits the model's other files; restore "
                "it, or train the model again with the settings that you want",
                path / MODEL_FILE,
            )
        settings, marking = stored.model, Marking(stored.marking, stored.marker)
        spelling = SpellingModel(path, stored.spelling_vocabulary_mass)
        open_vocabulary = OpenVocabulary(stored.unknown_weight, spelling)
        return cls(path, settings, marking, open_vocabulary, stored.sources, stored.parts)

    def units(self) -> Sequence[str]:
        """The units in id order."""
        path = self.path / UNITS_FILE
        units = [unit for _, unit in read_lines(path) if unit]
        if tuple(units[: len(RESERVED)]) != RESERVED or len(set(units)) < len(units):
            raise InputError(
                f"must list each unit once, starting with {' '.join(RESERVED)}; restore the file",
                path,
            )
        return units

    def language_model(self) -> LanguageModel:
        """Map the n-grams, or read the weights."""
        self._check_parts(of_segmenter=False)
        return self.settings.load(self.path, self.units())

    def tokenizer(self, marking: Marking | None = None) -> Tokenizer:
        """Read the segmenter, under the model's marking or another."""
        self._check_parts(of_segmenter=True)
        segmenter = TrainedSegmenter.load(self.path / SEGMENTER_FOLDER)
        if not self.parts and set(Tokenizer(segmenter, self.marking).units) != set(self.units()):
            raise InputError(
                f"is damaged: its segmenter and marking do not give the units of {UNITS_FILE}; "
                "restore the folder, or train the model again",
                self.path,
            )
        return Tokenizer(segmenter, marking or self.marking)

    def _check_parts(self, of_segmenter: bool) -> None:
        chosen = {
            name: part
            for name, part in self.parts.items()
            if name.startswith(f"{SEGMENTER_FOLDER}/") == of_segmenter
        }
        check_parts(self.path, chosen)


def marking_of_folder(path: Path) -> Marking | None:
    """The marking of a model folder; `None` for any other folder."""
    return ModelFolder.open(path).marking if (path / MODEL_FILE).is_file() else None


def write_model_folder(
    folder: Path,
    settings: ModelSettings,
    language_model: LanguageModel,
    marking: Marking,
    open_vocabulary: OpenVocabulary,
    segmenter_folder: Path,
    sources: Sequence[SourceFile],
) -> None:
    """Fill an empty folder. The segmenter is copied in."""
    segmenter = StoredSegmenter.read(segmenter_folder / SEGMENTER_FILE)
    shutil.copytree(segmenter_folder, folder / SEGMENTER_FOLDER)
    open_vocabulary.spelling.save(folder)
    write_text(folder / UNITS_FILE, "".join(f"{unit}\n" for unit in language_model.units))
    language_model.save(folder)
    stored = _StoredModel(
        normalizer=segmenter.normalizer.model_dump(mode="json"),
        segmenter=segmenter.settings.model_dump(mode="json"),
        marking=marking.style,
        marker=marking.marker,
        model=settings,
        unknown_weight=open_vocabulary.weight,
        spelling_vocabulary_mass=open_vocabulary.spelling.vocabulary_mass,
        sources=tuple(sources),
        parts=describe_parts(folder),
        seal=None,
    )
    stored.model_copy(update={"seal": stored.due_seal()}).write(folder / MODEL_FILE)
