"""Neural text augmentation: an n-gram model that has also learnt from a neural model's samples."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from pydantic import Field, PositiveInt

from corpora.progress import log
from lm_builder.language_model import LanguageModel, ModelSettings, TrainingUnits
from lm_builder.neural.composite import CompositeSettings

if TYPE_CHECKING:
    from lm_builder.neural.model import NeuralModel
    from lm_builder.ngram.model import NgramModel

_DEFAULT_MULTIPLES = (2, 20)
_DEFAULT_SAMPLED_UNITS = 50_000_000


class AugmentedSettings(CompositeSettings):
    """One ARPA file from the real text and from text that a neural model wrote."""

    type: Literal["augmented"] = "augmented"
    multiple: float | None = Field(None, gt=0, le=10_000)
    """How many times the corpus to sample. Unset: 20, less beyond 50M units, but at least 2."""
    singleton_order: PositiveInt = 4
    """Longer n-grams must be sampled twice to be kept. The longest is the `order` of `ngram`."""
    max_ngrams: PositiveInt | None = None
    """Prune the mixture to at most this many n-grams. A list of sizes shares one sampling."""

    def parts(self) -> Mapping[str, ModelSettings]:
        if self.max_ngrams is None:
            return super().parts()
        return {"whole": self.model_copy(update={"max_ngrams": None})}

    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        from lm_builder.ngram.mix import fit_weights, mix
        from lm_builder.ngram.prune import prune

        if self.max_ngrams is not None:
            return prune(cast("NgramModel", parts["whole"]), self.max_ngrams)
        sampled = self._ngrams_of_samples(cast("NeuralModel", parts["neural"]), units)
        models = [sampled, cast("NgramModel", parts["ngram"])]
        weights = fit_weights(models, units.dev)
        log.info(f"The n-grams of the samples get a weight of {weights[0]:.2f}.")
        return mix(models, weights)

    def load(self, folder: Path, units: Sequence[str]) -> LanguageModel:
        return self.ngram.load(folder, units)

    def _ngrams_of_samples(self, neural: "NeuralModel", units: TrainingUnits) -> "NgramModel":
        from lm_builder.neural.sampled_text import sampled_text
        from lm_builder.ngram.estimate import estimate

        least, most = _DEFAULT_MULTIPLES
        fitting = _DEFAULT_SAMPLED_UNITS / len(units.train.ids)
        sentences = math.ceil((self.multiple or min(max(fitting, least), most)) * len(units.train))
        text = sampled_text(neural, sentences, units.marking, units.seed, units.checkpoints)
        order = self.ngram.order
        thresholds = [int(length > self.singleton_order) for length in range(1, order + 1)]
        return estimate(text, order, thresholds, units.memory)
