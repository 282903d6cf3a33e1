"""The `lstm` and `transformer` entries of a recipe, and how their defaults follow the corpus."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from corpora.support.memory.limit import check_memory
from corpora.support.training.settings import Share, TrainingSettings
from lm_builder.models.language_model import LanguageModel, ModelSettings, TrainingUnits

if TYPE_CHECKING:
    from lm_builder.neural.network import Network

Size = Literal["small", "medium", "large"]
Width = Annotated[int, Field(ge=4, le=8192)]
MAX_WORD_VOCABULARY = 20_000
HEAD_WIDTH = 32
_TORCH_BYTES, _BYTES_PER_UNIT = 300 << 20, 24


class Preset(NamedTuple):
    """What a `size` stands for."""

    embedding: int
    width: int
    layers: int
    learning_rate: float


class _Regime(NamedTuple):
    fewer_tokens_than: float
    size: Size
    epochs: int
    dropout: float
    weight_decay: float


_REGIMES = (
    _Regime(100_000, "small", 6, 0.3, 1.0),
    _Regime(400_000, "medium", 8, 0.2, 0.2),
    _Regime(5_000_000, "medium", 6, 0.1, 0.1),
    _Regime(50_000_000, "medium", 3, 0.0, 0.05),
    _Regime(math.inf, "large", 2, 0.0, 0.05),
)


class NeuralSettings(ModelSettings, TrainingSettings):
    """What the two kinds of network share."""

    max_word_vocabulary = MAX_WORD_VOCABULARY
    algorithm_version: ClassVar[int] = 2
    distributed: ClassVar[bool] = True
    presets: ClassVar[Mapping[Size, Preset]]

    size: Size | None = None
    """Presets `embedding`, `width`, `layers` and `learning_rate`. Unset, it follows the corpus."""
    embedding: Width | None = None
    """The width of the unit embeddings, which input and output share."""
    width: Width | None = None
    """The width of the hidden layers."""
    layers: Annotated[int, Field(ge=1, le=48)] | None = None
    """The number of hidden layers."""
    dropout: Share | None = None
    """The share of values dropped in training. Unset, it falls as the corpus grows."""
    context: int = Field(256, ge=2, le=16_384)
    """Longer sentences are trained in pieces, but scored whole. Also the Transformer's window."""
    learning_rate: PositiveFloat | None = None  # type: ignore[assignment]
    """The peak rate. It rises from zero during the warm-up, then falls in a line to zero."""
    weight_decay: NonNegativeFloat | None = None  # type: ignore[assignment]
    """Decoupled weight decay of matrices and embeddings. Unset, it falls as the corpus grows."""

    def for_corpus(self, tokens: int) -> Self:
        """These settings, with all that is unset chosen for this many training tokens."""
        regime = next(regime for regime in _REGIMES if tokens < regime.fewer_tokens_than)
        size = self.size or regime.size
        return self.with_defaults(
            size=size,
            epochs=regime.epochs,
            dropout=regime.dropout,
            weight_decay=regime.weight_decay,
            batch_tokens=256 * max(2, round(math.sqrt(tokens) / 170)),
            **self.presets[size]._asdict(),
        )

    @abstractmethod
    def build(self, units: int) -> "Network":
        """An untrained network. Call it on what `for_corpus` returns."""

    def table_bytes(self, training_units: int, vocabulary_size: int) -> int:
        return _TORCH_BYTES + _BYTES_PER_UNIT * training_units

    def check_early(self, training_words: int) -> None:
        self._check_memory(training_words)

    def _check_memory(self, training_units: int) -> None:
        needed = self.table_bytes(training_units, 0)
        check_memory(needed, "a network, which holds all its text,", "train it on less text")

    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        from lm_builder.neural.model import NeuralModel

        self._check_memory(len(units.train.ids))
        return NeuralModel.train(self.for_corpus(units.train.predicted_tokens), units)

    def load(self, folder: Path, units: Sequence[str]) -> LanguageModel:
        from lm_builder.neural.model import NeuralModel

        return NeuralModel.load(folder, units)

    def _shape(self) -> tuple[int, int, int, float]:
        if not (self.embedding and self.width and self.layers) or self.dropout is None:
            raise ValueError("the shape is not chosen yet; call for_corpus first")
        return self.embedding, self.width, self.layers, self.dropout


class LstmSettings(NeuralSettings):
    """An LSTM: the better choice for a few million tokens, and for a CPU."""

    presets = {  # noqa: RUF012
        "small": Preset(64, 192, 1, 0.02),
        "medium": Preset(160, 448, 1, 0.01),
        "large": Preset(384, 1024, 2, 0.004),
    }

    type: Literal["lstm"] = "lstm"

    def build(self, units: int) -> "Network":
        from lm_builder.neural.lstm import LstmNetwork

        return LstmNetwork(units, *self._shape())


class TransformerSettings(NeuralSettings):
    """A Transformer that attends to the last `context` units."""

    presets = {  # noqa: RUF012
        "small": Preset(64, 96, 2, 0.015),
        "medium": Preset(160, 192, 3, 0.008),
        "large": Preset(384, 512, 6, 0.003),
    }

    type: Literal["transformer"] = "transformer"
    heads: Annotated[int, Field(ge=1)] | None = None
    """The number of attention heads. Unset, there is one for each 32 of `width`."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        sizes = [self.size] if self.size else self.presets
        multiple = 2 * self.heads if self.heads else HEAD_WIDTH
        for width in [self.width or self.presets[size].width for size in sizes]:
            if width % multiple:
                raise ValueError(
                    f"a `width` of {width} cannot be shared among the `heads`; "
                    f"set `width` to a multiple of {multiple}"
                )
        return self

    def build(self, units: int) -> "Network":
        from lm_builder.neural.transformer import TransformerNetwork

        embedding, width, layers, dropout = self._shape()
        heads = self.heads or width // HEAD_WIDTH
        return TransformerNetwork(units, embedding, width, layers, dropout, heads, self.context)
