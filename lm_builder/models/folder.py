"""The stored form of a model: a folder that stands alone and can be moved."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from corpora.normalize import Normalizer
from corpora.reading.lines import read_lines
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.settings import WITH_OWN_FIELDS
from corpora.support.stored import Stored
from lm_builder.models.language_model import LanguageModel, ModelSettings
from lm_builder.models.open_vocabulary import OpenVocabulary
from lm_builder.models.registry import MODELS
from lm_builder.models.spelling_model import SPELLING_FILE, SpellingModel
from segmentation.trained import SEGMENTER_FILE, StoredSegmenter
from segmentation.units.marking import Marking, Style

MODEL_FILE = "model.json"
SEGMENTER_FOLDER = "segmenter"
UNITS_FILE = "units.txt"


class _StoredModel(Stored):
    normalizer: Normalizer
    marking: Style
    marker: str
    segmenter: dict[str, Any]
    model: Annotated[ModelSettings, MODELS.validator(), WITH_OWN_FIELDS]
    unknown_weight: float = Field(gt=0, lt=1)
    spelling_vocabulary_mass: float = Field(ge=0, lt=1)


@dataclass(frozen=True)
class ModelFolder:
    """A model folder whose `model.json` has been read. Its large files are read on demand."""

    path: Path
    settings: ModelSettings
    marking: Marking
    open_vocabulary: OpenVocabulary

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
        settings, marking = stored.model, Marking(stored.marking, stored.marker)
        spelling = SpellingModel(path, stored.spelling_vocabulary_mass)
        return cls(path, settings, marking, OpenVocabulary(stored.unknown_weight, spelling))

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
        """Read the n-grams or the weights."""
        return self.settings.load(self.path, self.units())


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
) -> None:
    """Fill an empty folder. The segmenter and the spelling model are copied in."""
    segmenter = StoredSegmenter.read(segmenter_folder / SEGMENTER_FILE)
    shutil.copytree(segmenter_folder, folder / SEGMENTER_FOLDER)
    shutil.copy(open_vocabulary.spelling.path, folder / SPELLING_FILE)
    write_text(folder / UNITS_FILE, "".join(f"{unit}\n" for unit in language_model.units))
    language_model.save(folder)
    stored = _StoredModel(
        normalizer=segmenter.normalizer,
        marking=marking.style,
        marker=marking.marker,
        segmenter=segmenter.settings.model_dump(mode="json"),
        model=settings,
        unknown_weight=open_vocabulary.weight,
        spelling_vocabulary_mass=open_vocabulary.spelling.vocabulary_mass,
    )
    stored.write(folder / MODEL_FILE)
