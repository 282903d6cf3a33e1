"""Tuned weights, kept in a model's folder under the name of the acoustic model."""

from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.files import digest_of
from corpora.support.stored import Stored
from lm_builder.models.folder import MODEL_FILE
from lm_builder.models.model import Model
from lm_builder.recognition.tuning import Weights

WEIGHTS_FILE = "tuned-weights.json"


class _SavedWeights(Stored):
    model_sha256: str
    """Of `model.json`. Weights that were tuned for an earlier model in the folder do not count."""
    weights: dict[str, Weights]


def saved_weights(model: Model, acoustic: str) -> Weights | None:
    """The weights that were saved with a model for an acoustic model, if any."""
    return _all_saved(model.path).get(acoustic) if model.path else None


def folder_for_weights(model: Model) -> Path:
    """The folder in which a model's weights can be saved."""
    if not (model.path and (model.path / MODEL_FILE).is_file()):
        raise InputError("weights are saved in a model folder; for a bare file, note them down")
    return model.path


def save_weights(model: Model, acoustic: str, weights: Weights) -> None:
    """Keep weights with a model, beside those for other acoustic models."""
    folder = folder_for_weights(model)
    saved = _all_saved(folder) | {acoustic: weights}
    stored = _SavedWeights(model_sha256=digest_of(folder / MODEL_FILE), weights=saved)
    stored.write(folder / WEIGHTS_FILE)


def _all_saved(folder: Path) -> dict[str, Weights]:
    if not (folder / WEIGHTS_FILE).is_file():
        return {}
    stored = _SavedWeights.read(folder / WEIGHTS_FILE)
    return stored.weights if stored.model_sha256 == digest_of(folder / MODEL_FILE) else {}
