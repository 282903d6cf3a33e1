"""The cheap steps of a search: a sample of the text, and a model that is only scored on dev."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import RESERVED
from corpora.support.files import write_json
from corpora.tokens import TokenText
from lm_builder.ngram.refit.budget.estimation import TRAINING_UNITS_A_DEV_UNIT
from lm_builder.ngram.refit.budget.stretches import sample_of
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.model_steps import ModelStep

_DEV_WORDS = 30_000
_TUNING_UNITS = 12_000
_LEAST_SOURCE_WORDS = 20_000


@dataclass(frozen=True, eq=False)
class SampleStep(CorpusStep):
    """A share of the training text and some of dev. It has no test text, so no choice sees any."""

    whole: CorpusStep
    share: float
    kind = "sample"
    version = 1

    def inputs(self) -> Any:
        return self.share

    def upstream(self) -> Sequence[CorpusStep]:
        return [self.whole]

    def compute(self, folder: Path) -> None:
        splits = self.whole.splits()
        sources = {
            name: sample_of(text, max(self.share * len(text.ids), _LEAST_SOURCE_WORDS))
            for name, text in (splits.sources or {"train": splits.train}).items()
        }
        parts = {
            "train": TokenText.concatenate(list(sources.values())),
            "dev": sample_of(splits.dev, _DEV_WORDS),
            "test": splits.dev.select(np.arange(0)),
        }
        words = (word for text in parts.values() for word in text.type_counts())
        vocabulary = [*RESERVED, *dict.fromkeys(words)]
        texts = [text.in_vocabulary(vocabulary) for text in parts.values()]
        TokenText.concatenate(texts).save(folder, "words")
        summary = {
            part: {
                "sentences": len(text),
                "words": len(text.ids),
                "word_types": len(text.type_counts()),
            }
            for part, text in parts.items()
        }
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
