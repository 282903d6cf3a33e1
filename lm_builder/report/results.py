"""The results of a run, and their stored form, `results.json`."""

import math
from pathlib import Path
from typing import Any

from corpora.support.settings import Settings
from corpora.support.stored import Stored
from lm_builder.evaluation.best_model import MAX_OOV_RATE, Criterion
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
    """The model folder, relative to the run's folder. Empty for a row that `build` did not keep."""
    units: int
    morphs: int
    ngrams: int | None = None
    parameters: int | None = None
    bytes: int
    lm_bytes: int | None = None
    """Of the file that the decoder loads."""
    seconds: float
    dev: Measures
    test: Measures
    word_perplexity_interval: tuple[float, float]
    """The 95% bootstrap interval on test."""
    tied_with_best: bool
    """This row qualifies, and a paired test on dev cannot tell it from the leading one."""
    boundary_f1: float | None = None
    dev_wer: float | None = None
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


class AcousticModel(Settings):
    """The acoustic model alone, decoded greedily: what a language model has to beat."""

    beaten: bool
    """Whether any row has a lower WER on dev."""
    dev_wer: float
    wer: float | None


class Trial(Settings):
    """One candidate in one round of a search, and how it did on dev."""

    round: int
    question: str
    """What the round varied."""
    name: str
    words: int
    """Of the text or the sample that it was trained on."""
    word_perplexity: float | None
    oov_rate: float | None
    wer: float | None
    leads: bool
    failure: str | None


class Results(Stored):
    """What a run found."""

    acoustic_model: AcousticModel | None = None
    best: str
    """The name of the row that `choose_best` took."""
    chosen_by: Criterion = "word_perplexity"
    rows: list[Row]
    failures: dict[str, str]
    """The cause for each row that failed, in whole or in part."""
    corpus: dict[str, Any]
    search: list[Trial] = []  # noqa: RUF012
    target: str | None = None
    """The decoder whose file `lm_bytes` measures, unless it is our own."""

    @property
    def best_row(self) -> Row:
        """The row that `best` names."""
        return next(row for row in self.rows if row.name == self.best)

    @property
    def ranked(self) -> list[Row]:
        """The best row, then those that qualify in the order of the rule, then the others."""

        def place(row: Row) -> tuple[bool, float, float, float]:
            wer = math.inf if row.dev_wer is None else row.dev_wer
            oov_rate = max(row.dev.oov_rate, MAX_OOV_RATE)
            return row.name != self.best, wer, oov_rate, row.dev.word_perplexity

        return sorted(self.rows, key=place)

    def as_dict(self) -> dict[str, Any]:
        """The content of `results.json`. A row leaves out the figures that it lacks."""
        content = super().as_dict()
        content["rows"] = [row.model_dump(mode="json", exclude_none=True) for row in self.rows]
        return content


def load_results(folder: Path | str) -> Results:
    """Read the results that a run left in a folder."""
    return Results.read(Path(folder) / RESULTS_FILE)
