"""The cheap steps of a search: a sample of the text, and a model that is only scored on dev."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpora.splits import sample_of
from corpora.support.cores.shards import Sharded
from corpora.support.files import write_json
from lm_builder.ngram.refit.budget.estimation import TRAINING_UNITS_A_DEV_UNIT
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.model_steps import ModelStep
from lm_builder.pipeline.steps.saved_splits import save_splits

_DEV_WORDS = 30_000
_TUNING_UNITS = 12_000
_LEAST_SOURCE_WORDS = 20_000


@dataclass(frozen=True, eq=False)
class SampleStep(CorpusStep):
    """A share of the training text and some of dev. It has no test text, so no choice sees any."""

    whole: CorpusStep
    share: float
    kind = "sample"
    version = 2

    def inputs(self) -> Any:
        return self.share

    def upstream(self) -> Sequence[CorpusStep]:
        return [self.whole]

    def shards(self) -> Sharded[Any]:
        yield from ()
        return []

    def compute(self, folder: Path) -> None:
        splits = self.whole.splits()
        sources = {
            name: sample_of(text, max(self.share * len(text.ids), _LEAST_SOURCE_WORDS))
            for name, text in (splits.sources or {"train": splits.train}).items()
        }
        dev = sample_of(splits.dev, _DEV_WORDS)
        summary = save_splits(folder, list(sources.values()), dev, dev.part(0, 0))
        sizes = {name: len(text) for name, text in sources.items()}
        write_json(folder / "corpus.json", {**summary, "sources": sizes})


@dataclass(frozen=True, eq=False)
class TrialStep(ModelStep):
    """Trains a model on a sample with little tuning, and keeps only its scores on dev."""

    kind = "trial"

    def compute(self, folder: Path) -> None:
        splits = self.units.segmenter.corpus.splits()
        training = self.training_units(splits)
        tuning = max(_TUNING_UNITS, 1.2 * len(training.train.ids) / TRAINING_UNITS_A_DEV_UNIT)
        model = self.settings.train(replace(training, dev=sample_of(training.dev, tuning)), {})
        open_vocabulary = self.open_vocabulary(model, splits, training.dev)
        measures = self.measure(folder, model, open_vocabulary, {"dev": splits.dev})
        write_json(folder / "measures.json", model.summary() | measures)
