"""The settings of models that are built from a neural and an n-gram model."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, field_validator

from lm_builder.language_model import ModelSettings
from lm_builder.neural.settings import MAX_WORD_VOCABULARY, LstmSettings, TransformerSettings
from lm_builder.ngram.settings import NgramSettings


class CompositeSettings(ModelSettings):
    """Names the two parts. A part that is also a row of its own is trained once."""

    max_word_vocabulary = MAX_WORD_VOCABULARY

    neural: Annotated[LstmSettings | TransformerSettings, Field(discriminator="type")] = Field(
        default_factory=LstmSettings
    )
    """The settings of the neural model; an `lstm` unless its `type` says otherwise."""
    ngram: NgramSettings = Field(default_factory=NgramSettings)
    """The settings of the n-gram model of the real text."""

    @field_validator("neural", mode="before")
    @classmethod
    def _lstm_by_default(cls, neural: Any) -> Any:
        return {"type": "lstm", **neural} if isinstance(neural, Mapping) else neural

    def parts(self) -> Mapping[str, ModelSettings]:
        return {"neural": self.neural, "ngram": self.ngram}
