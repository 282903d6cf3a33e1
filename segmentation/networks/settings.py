"""The sizes of the encoder and the decoder. This module does not import torch."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, ValidationInfo, model_validator

from corpora.support.settings import is_stored
from corpora.support.training.settings import Share, TrainingSettings

Width = Annotated[int, Field(ge=2, le=2048)]
Layers = Annotated[int, Field(ge=1, le=8)]


class EncoderSettings(TrainingSettings):
    """An encoder of symbols and their n-grams, and how it is trained."""

    learning_rate: PositiveFloat = 0.01
    """The peak rate. It rises from zero during the warm-up, then falls in a line to zero."""
    width: Width = 96
    """The size of each LSTM's state."""
    layers: Layers = 1
    """The layers of the encoder."""
    dropout: Share = 0.2
    """The share of activations that training drops."""
    ngram_buckets: Annotated[int, Field(ge=0, le=1 << 22)] | None = None
    """The size of the hash table of n-grams; 0 for none. Unset, it follows the amount of data."""
    ngram_dropout: Share = 0.5
    """The share of n-grams that training hides, so that new stems are handled too."""

    @classmethod
    def sized(cls, settings: "EncoderSettings", tokens: int) -> Self:
        """This class's part of `settings`, with what is unset chosen for so much training data."""
        return cls(**settings.model_dump(include=set(cls.model_fields))).with_defaults(
            epochs=min(40, max(5, round(3000 / tokens**0.5))),
            batch_tokens=min(2048, max(128, round(2 * tokens**0.5))),
            ngram_buckets=min(1 << 17, 256 + tokens // 8),
        )


class EncoderDecoderSettings(EncoderSettings):
    """The encoder's settings, and the decoder's."""

    network: Literal["transformer", "bilstm"] = "transformer"
    """The `transformer` is a little more accurate, and the `bilstm` is faster."""
    learning_rate: PositiveFloat = 0.005
    """The peak rate, after the warm-up. For a `bilstm` the default is 0.01."""
    width: Width = 96
    """The size of the encoder's state; in a `bilstm`, for each direction."""
    layers: Layers = 3
    """The layers of the encoder. For a `bilstm` the default is 1."""
    dropout: Share = 0.1
    """The share of activations that training drops. For a `bilstm` the default is 0.2."""
    decoder_width: Width = 96
    """The size of the decoder's state."""
    decoder_layers: Layers = 1
    """The layers of the decoder."""

    @model_validator(mode="before")
    @classmethod
    def _stored_without_a_network(cls, values: Any, info: ValidationInfo) -> Any:
        """Earlier releases had only the BiLSTM, and did not name it."""
        if is_stored(info) and isinstance(values, dict):
            return {"network": "bilstm", **values}
        return values

    @model_validator(mode="after")
    def _defaults_of_a_bilstm(self) -> Self:
        if self.network == "bilstm":
            for key in {"learning_rate", "layers", "dropout"} - self.model_fields_set:
                # Set so, the value does not count as given, and stays out of the names of rows.
                self.__dict__[key] = EncoderSettings.model_fields[key].default
        return self
