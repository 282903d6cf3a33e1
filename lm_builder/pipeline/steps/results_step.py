"""The last step: gathering the rows into `results.json`, `results.tsv` and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.support.files import write_text
from corpora.tokens import Floats
from lm_builder.evaluation.bootstrap import interval, paired_p_value, resampled_ratios
from lm_builder.pipeline.engine.cache import seconds_of
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.plan import PlannedRow, steps_for
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.model_steps import ModelStep
from lm_builder.report.columns import as_tsv
from lm_builder.report.results import RESULTS_FILE, Results, Row

MODELS_FOLDER = "models"
_SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class ResultsStep(Step):
    """A step like any other, so that running a finished recipe again draws no plots."""

    corpus: CorpusStep
    rows: Sequence[PlannedRow]
    failures: Mapping[str, str]
    kind = "results"

    def inputs(self) -> Any:
        return [[row.name for row in self.rows], self.failures]

    def upstream(self) -> Sequence[Step]:
        return [step for row in self.rows for step in row.steps]

    def compute(self, folder: Path) -> None:
        from lm_builder.report.page import write_report

        on_dev = [row.model.summary()["dev"]["word_perplexity"] for row in self.rows]
        best = on_dev.index(min(on_dev))
        scores = [row.model.sentence_scores() for row in self.rows]
        costs = resampled_ratios([-totals for totals, _ in scores], scores[0][1])
        results = Results(
            best=self.rows[best].name,
            rows=[_row(row, own, costs[best]) for row, own in zip(self.rows, costs, strict=True)],
            failures=dict(self.failures),
            corpus=self.corpus.summary(),
        )
        results.write(folder / RESULTS_FILE)
        write_text(folder / "results.tsv", as_tsv(results))
        write_report(results, folder)


def _row(planned: PlannedRow, costs: Floats, best_costs: Floats) -> Row:
    step = planned.model
    summary, units = step.summary(), step.units.summary()
    asr = planned.asr.summary() if planned.asr else None
    sizes_and_measures = {
        key: summary.pop(key) for key in ("ngrams", "parameters", "dev", "test") if key in summary
    }
    return Row(
        name=planned.name,
        segmenter=step.units.segmenter.settings.model_dump(mode="json"),
        marking=step.units.marking.style,
        marker=step.units.marking.marker,
        model=step.settings.model_dump(mode="json"),
        path=f"{MODELS_FOLDER}/{planned.name}",
        units=units["units"],
        morphs=units["morphs"],
        bytes=sum(file.stat().st_size for file in step.model_folder.rglob("*") if file.is_file()),
        seconds=_training_seconds(step),
        word_perplexity_interval=interval(10**costs),
        tied_with_best=paired_p_value(costs, best_costs) > _SIGNIFICANCE,
        boundary_f1=planned.gold.boundary_f1() if planned.gold else None,
        wer=asr["wer"] if asr else None,
        asr=asr,
        training=summary,
        segmentation={key: units[key] for key in ("samples", "commonest_oov", "unseen_characters")},
        **sizes_and_measures,
    )


def _training_seconds(model: ModelStep) -> float:
    """The time of the row's own steps; reading the corpus and spelling belong to no row."""
    common = {step.key for step in steps_for([model.spelling])}
    return sum(seconds_of(step) for step in steps_for([model]) if step.key not in common)
