"""What a run wrote into its folder, by which the next run knows what it may replace."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator

from corpora.reading.catalogue import Download
from corpora.support.errors import InputError
from corpora.support.files import digest_of, files_in
from corpora.support.own_files import REPORT_NAMES, RUN_RECORD
from corpora.support.settings import Settings
from corpora.support.stored import Stored
from lm_builder.models.folder import MODEL_FILE, SEGMENTER_FOLDER, UNITS_FILE, ModelFolder
from lm_builder.pipeline.steps.results_step import MODELS_FOLDER
from lm_builder.report.results import load_results

REMEDY = "name another folder, or add --overwrite"
_VERSION_1_FILES = (
    UNITS_FILE, "lm.arpa.gz", "spelling.arpa.gz", "network.json", "weights.safetensors",
    "interpolation.json",
)  # fmt: skip


def _check_name(name: str) -> str:
    parts = PurePosixPath(name).parts
    if not parts or ".." in parts or "\\" in name or parts[0] not in (*REPORT_NAMES, MODELS_FOLDER):
        raise ValueError(f"a run writes no {name!r:.60}")
    return name


class TrainingText(Settings):
    """A file that the models were trained on."""

    place: str
    """Its path from the run's folder, starting with `./`; its address; or only its name."""
    sha256: str

    @classmethod
    def of(cls, text: Path | Download, out: Path) -> "TrainingText":
        """A relative path still holds when the text and the folder `out` are moved together."""
        if isinstance(text, Download):
            return cls(place=text.address, sha256=text.sha256)
        place = Path(os.path.relpath(text.parent.resolve() / text.name, out.resolve()))
        return cls(place=f"./{place.as_posix()}", sha256=digest_of(text))

    @property
    def name(self) -> str:
        """The file's name."""
        return self.place.rpartition("/")[2]

    def is_among(self, texts: Iterable["TrainingText"]) -> bool:
        """Whether it is one of these, perhaps edited or moved."""
        return any(
            self.sha256 == text.sha256 or self.place in (text.place, text.name) for text in texts
        )


def refuse_other_texts(
    out: Path, before: Sequence[TrainingText], now: Sequence[TrainingText]
) -> None:
    """Texts may be edited, moved, added, or deleted while others stay."""
    others = [text for text in before if not text.is_among(now)]
    if others and (
        len(others) == len(before) or any((out / text.place).exists() for text in others)
    ):
        raise InputError(f"holds models of another text, {others[0].name}; {REMEDY}", out)


class RunRecord(Stored):
    """The content of a run folder's hidden record."""

    texts: Sequence[TrainingText]
    files: dict[Annotated[str, AfterValidator(_check_name)], Sequence[str]]
    """The hashes that each file may have. With none, it cannot be told whether it was edited."""
    steps: dict[str, str]
    """The cached step of each row."""

    @classmethod
    def of_folder(cls, out: Path) -> "RunRecord":
        """Read the record. A folder with none, as of format version 1, is judged by its results."""
        if (out / RUN_RECORD).is_file():
            return cls.read(out / RUN_RECORD)
        try:
            rows = load_results(out).rows
        except (InputError, OSError):
            return cls(texts=[], files={}, steps={})
        names = [*REPORT_NAMES, *(f"plots/{plot.name}" for plot in out.glob("plots/*.svg"))]
        texts: dict[str, str] = {}
        for row in rows:
            folder, parts = out / MODELS_FOLDER / row.name, list(_VERSION_1_FILES)
            if row.name != folder.name or not folder.is_dir():
                continue
            try:
                model = ModelFolder.open(folder)
                parts += model.parts
                texts |= {text.sha256: text.name for text in model.sources if text.role == "train"}
            except InputError:
                pass  # A damaged model is set aside like a whole one.
            segmenter = (SEGMENTER_FOLDER / file for file in files_in(folder / SEGMENTER_FOLDER))
            parts += [MODEL_FILE, *(file.as_posix() for file in segmenter)]
            names += [f"{MODELS_FOLDER}/{row.name}/{part}" for part in parts]
        return cls(
            texts=[TrainingText(place=name, sha256=digest) for digest, name in texts.items()],
            files={name: [] for name in names if (out / name).is_file()},
            steps={},
        )

    def merged_with(self, before: "RunRecord") -> "RunRecord":
        """The record of a folder that is on its way from `before` to this."""
        files = {
            name: [*before.files.get(name, ()), *self.files.get(name, ())]
            for name in (*before.files, *self.files)
        }
        return RunRecord(texts=self.texts, files=files, steps={**before.steps, **self.steps})


def model_of(name: str) -> str | None:
    """The row to whose model a file of the run's folder belongs."""
    folder, _, rest = name.partition("/")
    return rest.partition("/")[0] if folder == MODELS_FOLDER else None
