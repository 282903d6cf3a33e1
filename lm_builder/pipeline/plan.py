"""From a recipe to its rows and the steps that they need."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lm_builder.models.language_model import ModelSettings
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.recipe.loading import Recipe
from lm_builder.pipeline.recipe.target_settings import TargetSettings
from lm_builder.pipeline.steps.asr_step import AsrStep, gets_wer
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.model_steps import ModelStep
from lm_builder.pipeline.steps.segmenter_steps import GoldStep, SegmenterStep, UnitsStep
from lm_builder.pipeline.steps.spelling_step import SpellingStep
from lm_builder.report.results import Trial
from segmentation.methods.word import WordSettings
from segmentation.segmenter import SegmenterSettings
from segmentation.units.marking import Marking


@dataclass(frozen=True)
class PlannedRow:
    """One combination of segmenter, marking and model."""

    name: str
    model: ModelStep
    gold: GoldStep | None
    asr: AsrStep | None

    @property
    def steps(self) -> list[Step]:
        """The steps whose results the row shows."""
        return [step for step in (self.model, self.gold, self.asr) if step]


@dataclass(frozen=True)
class Plan:
    """Everything that a run does."""

    corpus: CorpusStep
    rows: list[PlannedRow]
    searches: Sequence[tuple[str, SegmenterSettings, Marking, str, ModelSettings]] = ()
    """The arguments of `Planner.row` for the rows whose strength is still to be found."""
    path: Sequence[Trial] = ()
    """What the searches tried."""

    @property
    def steps(self) -> list[Step]:
        """Each distinct step once, after those that it needs."""
        return steps_for([step for row in self.rows for step in row.steps])


def steps_for(wanted: Sequence[Step]) -> list[Step]:
    """The wanted steps and all that they need, each once, in an order that can be run."""
    ordered: dict[str, Step] = {}
    for step in wanted:
        for needed in (*steps_for(step.upstream()), step):
            ordered.setdefault(needed.key, needed)
    return list(ordered.values())


class Planner:
    """Makes rows. Steps with equal inputs are one step, whichever rows ask for them."""

    def __init__(self, recipe: Recipe, cache: Path):
        self.settings, self._cache = recipe.settings, cache
        self.corpus = CorpusStep(cache, "", self.settings.corpus, self.settings.seed)
        self.spelling = SpellingStep(cache, "model", self.corpus)

    def row(
        self,
        segmenter_name: str,
        listed: SegmenterSettings,
        marking: Marking,
        model_name: str,
        model: ModelSettings,
    ) -> PlannedRow:
        """The steps of one combination."""
        cache, settings = self._cache, self.settings
        name = f"{segmenter_name}_{marking.style}_{model_name}"
        segmenter = SegmenterStep(cache, segmenter_name, self.corpus, _capped(listed, model))
        units = UnitsStep(cache, f"{segmenter_name}_{marking.style}", segmenter, marking)
        step = self._model_step(name, units, model, settings.target)
        gold = asr = None
        if settings.gold:
            gold = GoldStep(cache, segmenter_name, segmenter, settings.gold)
        if settings.asr and gets_wer(model, settings.asr):
            asr = AsrStep(cache, name, step, settings.asr)
        return PlannedRow(name, step, gold, asr)

    def _model_step(
        self, name: str, units: UnitsStep, model: ModelSettings, target: TargetSettings | None
    ) -> ModelStep:
        parts = {
            role: self._model_step(f"{name} ({role} part)", units, part, None)
            for role, part in model.parts().items()
        }
        return ModelStep(self._cache, name, units, self.spelling, model, parts, target)


def plan_recipe(recipe: Recipe, cache: Path) -> Plan:
    """Plan a recipe."""
    planner = Planner(recipe, cache)
    rows: dict[str, PlannedRow] = {}
    searches = []
    for segmenter_name, listed in recipe.segmenters.items():
        for marking in recipe.markings(listed):
            for model_name, model in recipe.models.items():
                names = segmenter_name, f"{segmenter_name}_{marking.style}"
                if all((name, model_name) not in recipe.pairs for name in names):
                    continue
                combination = segmenter_name, listed, marking, model_name, model
                if segmenter_name in recipe.searched:
                    searches.append(combination)
                else:
                    row = planner.row(*combination)
                    rows.setdefault(row.model.key, row)
    return Plan(planner.corpus, list(rows.values()), searches)


def _capped(segmenter: SegmenterSettings, model: ModelSettings) -> SegmenterSettings:
    """A neural model cannot afford a softmax over every word."""
    if isinstance(segmenter, WordSettings) and segmenter.vocab_size is None:
        return segmenter.model_copy(update={"vocab_size": model.max_word_vocabulary})
    return segmenter
