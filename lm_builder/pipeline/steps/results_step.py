"""The last step: gathering the rows into `results.json`, `results.tsv` and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.tokens import Floats
from lm_builder.evaluation.best_model import Candidate, Choice, choose_best
from lm_builder.evaluation.bootstrap import interval, resampled_ratios
from lm_builder.pipeline.engine.cache import seconds_of
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.plan import Plan, PlannedRow, steps_for
from lm_builder.pipeline.recipe.target_settings import ngrams_for
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.model_steps import ModelStep
from lm_builder.report.columns import as_tsv
from lm_builder.report.latex import as_latex
from lm_builder.report.results import RESULTS_FILE, AcousticModel, Results, Row, Trial

MODELS_FOLDER = "models"
_FULL_SHARE = 0.9
_BY_UTTERANCE = ("dev_errors", "dev_words")


@dataclass(frozen=True, eq=False)
class ResultsStep(Step):
    """A step like any other, so that running a finished recipe again draws no plots."""

    corpus: CorpusStep
    rows: Sequence[PlannedRow]
    failures: Mapping[str, str]
    path: Sequence[Trial] = ()
    built: bool = False
    """Whether only the best model is kept, in the same folder, and all speech is dev."""
    kind = "results"
    version = 5

    @classmethod
    def of(cls, plan: Plan, failed: Mapping[str, str]) -> "ResultsStep":
        """The step for what is left of a plan, given the cause of each failed step by its key."""
        rows: list[PlannedRow] = []
        failures = {}
        for row in plan.rows:
            if causes := [failed[step.key] for step in row.steps if step.key in failed]:
                failures[row.name] = causes[0]
            if row.model.key not in failed:
                gold = None if row.gold and row.gold.key in failed else row.gold
                asr = None if row.asr and row.asr.key in failed else row.asr
                rows.append(replace(row, gold=gold, asr=asr))
        if not rows:
            raise InputError("; ".join(dict.fromkeys(failures.values())))
        return cls(plan.corpus.cache, "", plan.corpus, rows, failures, plan.path)

    def inputs(self) -> Any:
        return [[row.name for row in self.rows], self.failures, self.path, self.built]

    def upstream(self) -> Sequence[Step]:
        return [step for row in self.rows for step in row.steps]

    def compute(self, folder: Path) -> None:
        from lm_builder.report.page import write_report

        choice = choose_row(self.rows)
        asr = _any_asr(self.rows)
        scores = [row.model.sentence_scores("test") for row in self.rows]
        costs = resampled_ratios([-totals for totals, _ in scores], scores[0][1])
        results = Results(
            acoustic_model=AcousticModel(
                beaten=bool(choice.beats_acoustic_model),
                dev_wer=asr["dev_greedy_wer"],
                wer=asr["greedy_wer"],
            )
            if asr
            else None,
            best=choice.best,
            chosen_by=choice.criterion,
            rows=[_row(row, own, choice) for row, own in zip(self.rows, costs, strict=True)],
            failures=dict(self.failures),
            corpus=self.corpus.summary(),
            search=list(self.path),
            target=getattr(self.rows[0].model.target, "to", None),
        )
        if self.built:
            results = _as_built(results)
        results.write(folder / RESULTS_FILE)
        write_text(folder / "results.tsv", as_tsv(results))
        write_text(folder / "results.tex", as_latex(results))
        write_report(results, folder)


def _as_built(results: Results) -> Results:
    rows = [
        row.model_copy(update={"path": "." if row.name == results.best else "", "wer": None})
        for row in results.rows
    ]
    alone = results.acoustic_model and results.acoustic_model.model_copy(update={"wer": None})
    return results.model_copy(update={"rows": rows, "acoustic_model": alone})


def choose_row(rows: Sequence[PlannedRow]) -> Choice:
    """Apply the rule for the best model to rows whose steps have run."""
    asr = _any_asr(rows)
    acoustic_errors = round(asr["dev_greedy_wer"] * sum(asr["dev_words"])) if asr else None
    return choose_best(list(map(_candidate, rows)), acoustic_errors)


def _candidate(row: PlannedRow) -> Candidate:
    summary = row.model.summary()
    orders = [count for count in summary.get("ngrams_by_order", ()) if count]
    size = summary.get("ngrams", 0) + summary.get("parameters", 0)
    limit = getattr(row.model.settings, "max_bytes", None)
    if limit and summary["lm_bytes"] > _FULL_SHARE * limit:
        # Of models that fill one limit in bytes, the one with fewer n-grams is no smaller.
        size = ngrams_for(limit, row.model.target)
    return Candidate(
        name=row.name,
        log10_probabilities=row.model.sentence_scores("dev")[0],
        oov_rate=summary["dev"]["oov_rate"],
        order=None if "parameters" in summary else len(orders),
        size=size,
        word_errors=row.asr.summary()["dev_errors"] if row.asr else None,
    )


def _any_asr(rows: Sequence[PlannedRow]) -> dict[str, Any] | None:
    """All rows decode the same emissions, so any of them gives the acoustic model's figures."""
    return next((row.asr.summary() for row in rows if row.asr), None)


def _row(planned: PlannedRow, costs: Floats, choice: Choice) -> Row:
    step = planned.model
    summary, units = step.summary(), step.units.summary()
    asr = planned.asr.summary() if planned.asr else None
    sizes_and_measures = {
        key: summary.pop(key)
        for key in ("ngrams", "parameters", "lm_bytes", "dev", "test")
        if key in summary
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
        tied_with_best=planned.name in choice.tied,
        boundary_f1=planned.gold.boundary_f1() if planned.gold else None,
        dev_wer=asr["dev_wer"] if asr else None,
        wer=asr["wer"] if asr else None,
        asr={key: asr[key] for key in asr if key not in _BY_UTTERANCE} if asr else None,
        training=summary,
        segmentation={key: units[key] for key in ("samples", "commonest_oov", "unseen_characters")},
        **sizes_and_measures,
    )


def _training_seconds(model: ModelStep) -> float:
    """The time of the row's own steps; reading the corpus and spelling belong to no row."""
    common = {step.key for step in steps_for([model.spelling])}
    return sum(seconds_of(step) for step in steps_for([model]) if step.key not in common)
