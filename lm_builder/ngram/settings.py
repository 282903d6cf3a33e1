"""The `ngram` entry of a recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from corpora.support.errors import InputError
from lm_builder.models.language_model import LanguageModel, ModelSettings, TrainingUnits
from lm_builder.ngram.estimate.count_pruning import check_pruning_counts

_VERSION_1_FILE = "lm.arpa.gz"


class NgramSettings(ModelSettings):
    """An interpolated modified Kneser-Ney model, whole or within a size budget."""

    type: Literal["ngram"] = "ngram"
    order: int = Field(6, ge=1, le=100)
    """The longest n-gram, at most 100. Stock decoders load up to 6."""
    prune: tuple[NonNegativeInt, ...] = ()
    """Drop n-grams seen at most this often: one count an order; the last repeats. Unigrams stay."""
    max_ngrams: PositiveInt | None = None
    """Find the best model of at most this many n-grams; `order` is then a cap."""

    @model_validator(mode="after")
    def _check_pruning(self) -> Self:
        if self.prune and self.max_ngrams is not None:
            raise ValueError("prune and max_ngrams both set the size; keep one of them")
        try:
            check_pruning_counts(self.prune)
        except InputError as error:
            raise ValueError(f"prune: {error}") from error
        return self

    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        from lm_builder.ngram.estimate.kneser_ney import estimate
        from lm_builder.ngram.estimate.sources import estimate_from_sources
        from lm_builder.ngram.refit.budget.estimation import estimate_within_budget

        if len(units.sources) > 1:
            return estimate_from_sources(
                units.sources, units.dev, self.order, self.prune, self.max_ngrams, units.memory
            )
        if self.max_ngrams is not None:
            return estimate_within_budget(
                units.train, units.dev, self.order, self.max_ngrams, units.memory
            )
        return estimate(units.train, self.order, self.prune, units.memory)

    def load(self, folder: Path, units: Sequence[str]) -> LanguageModel:
        from lm_builder.ngram.formats.arpa.reader import read_arpa
        from lm_builder.ngram.formats.trie_file import NGRAMS_FILE
        from lm_builder.ngram.model import NgramModel

        if (folder / _VERSION_1_FILE).exists() and not (folder / NGRAMS_FILE).exists():
            return read_arpa(folder / _VERSION_1_FILE, units)
        return NgramModel.open(folder / NGRAMS_FILE)
