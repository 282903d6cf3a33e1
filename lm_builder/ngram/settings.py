"""The `ngram` entry of a recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from corpora.support.cores.shards import Sharded
from corpora.support.errors import InputError
from corpora.support.memory.sizes import parse_size
from corpora.tokens import TokenText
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


class NgramSettings(ModelSettings):
    """An interpolated modified Kneser-Ney model, whole or within a size budget."""

    algorithm_version: ClassVar[int] = 3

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
        if self.prune and self.tuned:
            raise ValueError("prune gives plain smoothing, so it excludes tuned; keep one of them")
        try:
            check_pruning_counts(self.prune)
        except InputError as error:
            raise ValueError(f"prune: {error}") from error
        return self

    @property
    def has_candidates(self) -> bool:
        """Whether the n-grams are chosen while streaming, and then smoothed in memory."""
        return not self.prune and (self.max_ngrams is not None or self.tuned)

    def table_bytes(self, training_units: int, vocabulary_size: int) -> int:
        from lm_builder.ngram.counting.storage import estimation_bytes
        from lm_builder.ngram.refit.budget.limits import refitting_bytes, wanted_for

        streaming = estimation_bytes(training_units, vocabulary_size, self.order)
        if self.max_ngrams is None and not self.tuned:
            return streaming
        candidates = min(wanted_for(self.max_ngrams).most, training_units * (self.order - 1))
        return max(streaming, refitting_bytes(vocabulary_size + candidates))

    def check_early(self, training_words: int) -> None:
        from lm_builder.ngram.refit.budget.limits import check_candidates, wanted_for

        # A text with a word for each candidate is taken to have that many n-grams.
        most = wanted_for(self.max_ngrams).most
        if self.has_candidates and self.order > 3 and training_words >= most:
            check_candidates(most)

    def shards(self, units: TrainingUnits) -> Sharded[Any]:
        from lm_builder.ngram.estimate.kneser_ney import counting_shards
        from lm_builder.ngram.refit.budget.estimation import candidate_shards

        for text, folder in _texts_and_folders(units):
            assert folder
            if self.has_candidates:
                yield from candidate_shards(text, self.order, self.max_ngrams, folder)
            else:
                yield from counting_shards(text, self.order, self.prune, folder)

    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        from lm_builder.ngram.estimate.kneser_ney import estimate
        from lm_builder.ngram.estimate.sources import mix_sources
        from lm_builder.ngram.refit.budget.estimation import estimate_within_budget
        from lm_builder.ngram.refit.prune.rounds import prune

        if self.prune and self.max_ngrams:
            # This is how `max_bytes` is reached after count pruning.
            whole = self.model_copy(update={"max_ngrams": None}).train(units, parts)
            return prune(cast("NgramModel", whole), self.max_ngrams)
        if len(units.sources) > 1:
            models = [self._of_source(*source, units.dev) for source in _texts_and_folders(units)]
            named = dict(zip(units.sources, models, strict=True))
            return mix_sources(named, units.dev, self.max_ngrams, units.source_weights)
        if self.has_candidates:
            return estimate_within_budget(
                units.train, units.dev, self.order, self.max_ngrams, units.checkpoints
            )
        return estimate(units.train, self.order, self.prune, units.checkpoints)

    def _of_source(self, text: TokenText, folder: Path | None, dev: TokenText) -> "NgramModel":
        from lm_builder.ngram.estimate.kneser_ney import estimate
        from lm_builder.ngram.refit.budget.estimation import candidate_graph
        from lm_builder.ngram.refit.graph import model_of

        if not self.has_candidates:
            return estimate(text, self.order, self.prune, folder)
        graph = candidate_graph(text, dev, self.order, self.max_ngrams, folder)
        return model_of(graph, text.vocabulary, on_disk=True)  # The next source needs the room.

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


def _texts_and_folders(units: TrainingUnits) -> list[tuple[TokenText, Path | None]]:
    """What is counted apart, and where its shards go."""
    folder = units.checkpoints
    if len(units.sources) < 2:
        return [(units.train, folder)]
    return [
        (text, folder and folder / f"source-{number}")
        for number, text in enumerate(units.sources.values())
    ]
