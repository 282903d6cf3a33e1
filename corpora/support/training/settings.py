"""The settings that every torch model shares. This module does not import torch."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from corpora.support.settings import Settings

Device = Literal["auto", "cpu", "cuda"]
Share = Annotated[float, Field(ge=0, lt=1)]


class TrainingSettings(Settings):
    """How a network is trained. A method inherits these, and fills in what is left unset."""

    epochs: PositiveInt | None = None
    """The most passes over the training data. Unset, it follows the amount of data."""
    batch_tokens: PositiveInt | None = None
    """The tokens in one update, over all processes. Unset, it follows the amount of data."""
    optimizer: Literal["muon", "adamw"] = "muon"
    """`muon` orthogonalises the updates of hidden matrices, and uses AdamW for the rest."""
    learning_rate: PositiveFloat = 0.003
    """The peak rate. It rises from zero during the warm-up, then falls in a line to zero."""
    warmup: Share = 0.05
    """The share of all updates that the warm-up takes."""
    weight_decay: NonNegativeFloat = 0.01
    """Decoupled weight decay of matrices and embeddings."""
    clip_norm: PositiveFloat = 1.0
    """Gradients with a larger norm are scaled down to it."""
    patience: PositiveInt = 3
    """Stop after this many epochs without a better dev score. The best epoch is kept."""
    device: Device = "auto"
    """`auto` takes a CUDA GPU where there is one, and trains there in bfloat16."""

    def with_defaults(self, **defaults: Any) -> Self:
        """These settings, with `defaults` for the fields that are `None`."""
        return self.model_copy(
            update={key: value for key, value in defaults.items() if getattr(self, key) is None}
        )


def running_device(settings: TrainingSettings) -> Device:
    """Where a stored model runs. One that was trained on a GPU does not need one."""
    return "cpu" if settings.device == "cpu" else "auto"
