"""A neural and an n-gram model, mixed unit by unit."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from corpora.reserved import SENTENCE_END_ID
from corpora.support.stored import Stored
from corpora.tokens import Floats, TokenText, offsets_of
from lm_builder.models.composites.settings import CompositeSettings
from lm_builder.models.language_model import (
    MAX_SAMPLED_UNITS,
    LanguageModel,
    ModelSettings,
    TrainingUnits,
)
from lm_builder.models.mixture_weights import mixture_weights
from lm_builder.ngram.settings import NgramSettings

WEIGHT_FILE = "interpolation.json"
Weight = Annotated[float, Field(gt=0, lt=1)]


class _StoredWeight(Stored):
    neural_weight: Weight


class InterpolatedModel(LanguageModel):
    """The weighted mean of two models over the same units. A state is the pair of theirs."""

    def __init__(self, neural: LanguageModel, ngram: LanguageModel, neural_weight: float):
        self.units = neural.units
        self.neural, self.ngram, self.neural_weight = neural, ngram, neural_weight

    def log10_probabilities(self, text: TokenText) -> Floats:
        return self._mix(
            self.neural.log10_probabilities(text), self.ngram.log10_probabilities(text)
        )

    def start(self) -> tuple[Any, Any]:
        return self.neural.start(), self.ngram.start()

    def advance(self, state: tuple[Any, Any], unit: int) -> tuple[float, tuple[Any, Any]]:
        neural_score, neural_state = self.neural.advance(state[0], unit)
        ngram_score, ngram_state = self.ngram.advance(state[1], unit)
        return float(self._mix(neural_score, ngram_score)), (neural_state, ngram_state)

    def next_log10_probabilities(self, state: tuple[Any, Any]) -> Floats:
        return self._mix(
            self.neural.next_log10_probabilities(state[0]),
            self.ngram.next_log10_probabilities(state[1]),
        )

    def sample(self, sentences: int, seed: int) -> TokenText:
        random, start = np.random.default_rng(seed), self.start()
        drawn = [self._draw_sentence(start, random) for _ in range(sentences)]
        ids = np.array([unit for sentence in drawn for unit in sentence], np.int32)
        return TokenText(self.units, ids, offsets_of([len(sentence) for sentence in drawn]))

    def summary(self) -> dict[str, Any]:
        return self.ngram.summary() | self.neural.summary() | {"neural_weight": self.neural_weight}

    def save(self, folder: Path) -> None:
        self.neural.save(folder)
        self.ngram.save(folder)
        stored = _StoredWeight(neural_weight=self.neural_weight)
        stored.write(folder / WEIGHT_FILE)

    def _mix(self, neural: Floats | float, ngram: Floats | float) -> Floats:
        mixed: Floats = np.logaddexp(
            neural * math.log(10) + math.log(self.neural_weight),
            ngram * math.log(10) + math.log1p(-self.neural_weight),
        )
        return mixed / math.log(10)

    def _draw_sentence(self, state: tuple[Any, Any], random: np.random.Generator) -> list[int]:
        sentence: list[int] = []
        while len(sentence) < MAX_SAMPLED_UNITS:
            probabilities = 10 ** self.next_log10_probabilities(state)
            unit = int(random.choice(len(probabilities), p=probabilities / probabilities.sum()))
            if unit == SENTENCE_END_ID:
                break
            sentence.append(unit)
            state = self.advance(state, unit)[1]
        return sentence


class InterpolateSettings(CompositeSettings):
    """A neural and an n-gram model mixed unit by unit, for rescoring and shallow fusion."""

    type: Literal["interpolate"] = "interpolate"
    ngram: NgramSettings = Field(default_factory=NgramSettings)
    """The settings of the n-gram model."""
    weight: Weight | None = None
    """The share of the neural model. Unset, it is fitted on dev."""

    def parts(self) -> Mapping[str, ModelSettings]:
        return {**super().parts(), "ngram": self.ngram}

    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        models = parts["neural"], parts["ngram"]
        weight = self.weight
        if weight is None:
            scores = np.stack([model.log10_probabilities(units.dev) for model in models])
            weight = float(mixture_weights(scores)[0])
        return InterpolatedModel(*models, weight)

    def load(self, folder: Path, units: Sequence[str]) -> LanguageModel:
        weight = _StoredWeight.read(folder / WEIGHT_FILE).neural_weight
        return InterpolatedModel(
            self.neural.load(folder, units), self.ngram.load(folder, units), weight
        )
