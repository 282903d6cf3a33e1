"""The sizes of the encoder and the decoder. This module does not import torch."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from corpora.support.training.settings import Share, TrainingSettings

Width = Annotated[int, Field(ge=2, le=2048)]
Layers = Annotated[int, Field(ge=1, le=8)]

_TRANSFORMER_DEFAULTS = {"layers": 3, "dropout": 0.1, "learning_rate": 0.005}


class EncoderSettings(TrainingSettings):
    """A BiLSTM over symbols and their n-grams, and how it is trained."""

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

    network: Literal["bilstm", "transformer"] = "bilstm"
    """The kind of encoder and decoder."""
    decoder_width: Width = 96
    """The size of the decoder's state."""
    decoder_layers: Layers = 1
    """The layers of the decoder."""

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_network(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("network") == "transformer":
            return _TRANSFORMER_DEFAULTS | values
        return values
