"""Neural text augmentation: an n-gram model that has also learnt what a neural model expects."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, cast

from pydantic import Field, PositiveInt

from lm_builder.models.composites.settings import CompositeSettings
from lm_builder.models.language_model import LanguageModel, ModelSettings, TrainingUnits
from lm_builder.ngram.settings import Bytes, NgramSettings

if TYPE_CHECKING:
    from lm_builder.neural.model import NeuralModel
    from lm_builder.ngram.model import NgramModel

_DEFAULT_SAMPLED_UNITS = 25_000_000


class AugmentedSettings(CompositeSettings):
    """One n-gram model from the real text and from the counts that a neural model expects."""

    algorithm_version: ClassVar[int] = 3

    type: Literal["augmented"] = "augmented"
    order: int = Field(6, ge=1, le=100)
    """The longest n-gram."""
    multiple: float | None = Field(None, gt=0, le=10_000)
    """How many times the corpus to sample. Unset: once, but at most 25M units."""
    max_ngrams: PositiveInt | None = None
    """Prune the model to at most this many n-grams. A list of sizes shares one sampling."""
    max_bytes: Bytes | None = None
    """Prune it until the file that the decoder loads has at most this size, such as 20M."""

    def parts(self) -> Mapping[str, ModelSettings]:
        if self.max_ngrams is None and self.max_bytes is None:
            return super().parts()
        return {"whole": self.model_copy(update={"max_ngrams": None, "max_bytes": None})}

    def table_bytes(self, training_units: int, vocabulary_size: int) -> int:
        with_samples = math.ceil(training_units * (1 + self._multiple(training_units)))
        return super().table_bytes(with_samples, vocabulary_size)

    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        if self.max_ngrams is not None:
            from lm_builder.ngram.refit.prune.rounds import prune

            return prune(cast("NgramModel", parts["whole"]), self.max_ngrams)
        from lm_builder.neural.distributions import distributions
        from lm_builder.neural.sampled_text import sampled_text
        from lm_builder.ngram.refit.blending import blend

        neural = cast("NeuralModel", parts["neural"])
        sentences = math.ceil(self._multiple(len(units.train.ids)) * len(units.train))
        samples = sampled_text(neural, sentences, units.marking, units.seed, units.checkpoints)
        real = list(units.sources.values()) or [units.train]
        return blend(
            real, samples, partial(distributions, neural), units.dev, self.order, units.checkpoints
        )

    def load(self, folder: Path, units: Sequence[str]) -> LanguageModel:
        return NgramSettings().load(folder, units)

    def _multiple(self, training_units: int) -> float:
        return self.multiple or min(_DEFAULT_SAMPLED_UNITS / max(training_units, 1), 1)
