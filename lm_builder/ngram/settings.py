"""The `ngram` entry of a recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from corpora.support.errors import InputError
from corpora.support.sizes import parse_size
from lm_builder.models.language_model import LanguageModel, ModelSettings, TrainingUnits
from lm_builder.ngram.estimate.count_pruning import check_pruning_counts

if TYPE_CHECKING:
    from lm_builder.ngram.model import NgramModel

_VERSION_1_FILE = "lm.arpa.gz"


def _bytes_in(size: Any) -> Any:
    try:
        return parse_size(size) if isinstance(size, str) else size
    except InputError as error:
        raise ValueError(str(error)) from error


Bytes = Annotated[PositiveInt, BeforeValidator(_bytes_in, json_schema_input_type=str | int)]


def check_one_size(max_ngrams: int | None, max_bytes: int | None) -> None:
    """For a validator: refuse two budgets."""
    if max_bytes and max_ngrams:
        raise ValueError("max_bytes and max_ngrams both set the size; keep one of them")


class NgramSettings(ModelSettings):
    """An interpolated modified Kneser-Ney model, whole or within a size budget."""

    algorithm_version: ClassVar[int] = 2

    type: Literal["ngram"] = "ngram"
    order: int = Field(6, ge=1, le=100)
    """The longest n-gram, at most 100. Stock decoders load up to 6."""
    prune: tuple[NonNegativeInt, ...] = ()
    """Drop n-grams seen at most this often: one count an order; the last repeats. Unigrams stay."""
    max_ngrams: PositiveInt | None = None
    """Find the best model of at most this many n-grams; `order` is then a cap."""
    max_bytes: Bytes | None = None
    """Find the best model that the decoder loads from a file of at most this size, such as 20M."""
    tuned: bool = False
    """Fit the smoothing on dev, as a budget always does."""

    @model_validator(mode="after")
    def _check_pruning(self) -> Self:
        if self.prune and self.max_ngrams is not None:
            raise ValueError("prune and max_ngrams both set the size; keep one of them")
        check_one_size(self.max_ngrams, self.max_bytes)
        if self.prune and self.tuned:
            raise ValueError("prune gives plain smoothing, so it excludes tuned; keep one of them")
        try:
            check_pruning_counts(self.prune)
        except InputError as error:
            raise ValueError(f"prune: {error}") from error
        return self

    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        from lm_builder.ngram.estimate.kneser_ney import estimate
        from lm_builder.ngram.estimate.sources import estimate_from_sources
        from lm_builder.ngram.refit.budget.estimation import estimate_within_budget
        from lm_builder.ngram.refit.prune.rounds import prune

        if self.prune and self.max_ngrams:
            # This is how `max_bytes` is reached on a text whose candidates outgrow memory.
            whole = self.model_copy(update={"max_ngrams": None}).train(units, parts)
            return prune(cast("NgramModel", whole), self.max_ngrams)
        if len(units.sources) > 1:
            return estimate_from_sources(
                units.sources, units.dev, self.order, self.prune, self.max_ngrams, units.memory,
                units.source_weights, self.tuned,
            )  # fmt: skip
        if self.max_ngrams is not None or self.tuned:
            return estimate_within_budget(
                units.train, units.dev, self.order, self.max_ngrams, units.memory
            )
        return estimate(units.train, self.order, self.prune, units.memory)

    def load(self, folder: Path, units: Sequence[str]) -> LanguageModel:
        from lm_builder.ngram.formats.arpa.reader import read_arpa
        from lm_builder.ngram.formats.packed_file import PACKED_FILE, PackedModel
        from lm_builder.ngram.formats.trie_file import NGRAMS_FILE
        from lm_builder.ngram.model import NgramModel

        if (folder / PACKED_FILE).exists() and not (folder / NGRAMS_FILE).exists():
            return PackedModel.read(folder / PACKED_FILE)
        if (folder / _VERSION_1_FILE).exists() and not (folder / NGRAMS_FILE).exists():
            return read_arpa(folder / _VERSION_1_FILE, units)
        return NgramModel.open(folder / NGRAMS_FILE)
