"""From a recipe to its rows and the steps that they need."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lm_builder.models.language_model import ModelSettings
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.recipe.loading import Recipe
from lm_builder.pipeline.steps.asr_step import AsrStep
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.model_steps import ModelStep, SpellingStep
from lm_builder.pipeline.steps.segmenter_steps import GoldStep, SegmenterStep, UnitsStep
from segmentation.methods.word import WordSettings
from segmentation.segmenter import SegmenterSettings

_NGRAM_TYPES = ("ngram", "augmented")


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


def plan_recipe(recipe: Recipe, cache: Path) -> Plan:
    """Plan a recipe. Steps with equal inputs are one step, whichever rows ask for them."""
    settings = recipe.settings
    corpus = CorpusStep(cache, "", settings.corpus, settings.seed)
    spelling = SpellingStep(cache, "model", corpus)

    def model_step(name: str, units: UnitsStep, model: ModelSettings) -> ModelStep:
        parts = {
            role: model_step(f"{name} ({role} part)", units, part)
            for role, part in model.parts().items()
        }
        return ModelStep(cache, name, units, spelling, model, parts, recipe.memory)

    rows: dict[str, PlannedRow] = {}
    for segmenter_name, listed in recipe.segmenters.items():
        for marking in recipe.markings(listed):
            for model_name, model in recipe.models.items():
                if (segmenter_name, model_name) not in recipe.pairs:
                    continue
                name = f"{segmenter_name}_{marking.style}_{model_name}"
                segmenter = SegmenterStep(cache, segmenter_name, corpus, _capped(listed, model))
                units = UnitsStep(cache, f"{segmenter_name}_{marking.style}", segmenter, marking)
                step = model_step(name, units, model)
                gold = asr = None
                if settings.gold:
                    gold = GoldStep(cache, segmenter_name, segmenter, settings.gold)
                if settings.asr and model.type in _NGRAM_TYPES:
                    asr = AsrStep(cache, name, step, settings.asr)
                rows.setdefault(step.key, PlannedRow(name, step, gold, asr))
    return Plan(corpus, list(rows.values()))


def _capped(segmenter: SegmenterSettings, model: ModelSettings) -> SegmenterSettings:
    """A neural model cannot afford a softmax over every word."""
    if isinstance(segmenter, WordSettings) and segmenter.vocab_size is None:
        return segmenter.model_copy(update={"vocab_size": model.max_word_vocabulary})
    return segmenter
