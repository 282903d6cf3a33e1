"""The settings of models that are built on a neural model."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, field_validator

from lm_builder.models.language_model import ModelSettings
from lm_builder.neural.settings import MAX_WORD_VOCABULARY, LstmSettings, TransformerSettings


class CompositeSettings(ModelSettings):
    """Names the neural part. A part that is also a row of its own is trained once."""

    max_word_vocabulary = MAX_WORD_VOCABULARY

    neural: Annotated[LstmSettings | TransformerSettings, Field(discriminator="type")] = Field(
        default_factory=LstmSettings
    )
    """The settings of the neural model; an `lstm` unless its `type` says otherwise."""

    @field_validator("neural", mode="before")
    @classmethod
    def _lstm_by_default(cls, neural: Any) -> Any:
        return {"type": "lstm", **neural} if isinstance(neural, Mapping) else neural

    def parts(self) -> Mapping[str, ModelSettings]:
        return {"neural": self.neural}
