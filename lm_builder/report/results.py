"""The results of a run, and their stored form, `results.json`."""

from pathlib import Path
from typing import Any

from corpora.support.settings import Settings
from corpora.support.stored import Stored
from lm_builder.evaluation.measures import Measures

RESULTS_FILE = "results.json"


class Row(Settings):
    """One segmenter, marking and model, and how well they did."""

    name: str
    segmenter: dict[str, Any]
    marking: str
    marker: str
    model: dict[str, Any]
    path: str
    """The model folder, relative to the run's folder."""
    units: int
    morphs: int
    ngrams: int | None = None
    parameters: int | None = None
    bytes: int
    seconds: float
    dev: Measures
    test: Measures
    word_perplexity_interval: tuple[float, float]
    """The 95% bootstrap interval on test."""
    tied_with_best: bool
    """A paired test on the test text cannot tell this row from the best one."""
    boundary_f1: float | None = None
    wer: float | None = None
    asr: dict[str, Any] | None = None
    training: dict[str, Any]
    """What else the model reports, such as its `learning_curve`."""
    segmentation: dict[str, Any]
    """`samples` as they are cut, `commonest_oov` words and `unseen_characters`."""

    @property
    def name_parts(self) -> list[str]:
        """The names of the segmenter, the marking and the model."""
        return self.name.split("_")


class Results(Stored):
    """What a run found."""

    best: str
    """The name of the row with the lowest word perplexity on dev."""
    rows: list[Row]
    failures: dict[str, str]
    """The cause for each row that failed, in whole or in part."""
    corpus: dict[str, Any]

    @property
    def best_row(self) -> Row:
        """The row that `best` names."""
        return next(row for row in self.rows if row.name == self.best)

    def as_dict(self) -> dict[str, Any]:
        """The content of `results.json`. A row leaves out the figures that it lacks."""
        content = super().as_dict()
        content["rows"] = [row.model_dump(mode="json", exclude_none=True) for row in self.rows]
        return content


def load_results(folder: Path | str) -> Results:
    """Read the results that a run left in a folder."""
    return Results.read(Path(folder) / RESULTS_FILE)
