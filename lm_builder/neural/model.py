"""A trained network as a language model, and its files."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from corpora.reserved import SENTENCE_START_ID
from corpora.support.stored import Stored
from corpora.support.training.devices import choose_device, device_of, seeded
from corpora.support.training.settings import running_device
from corpora.support.training.weights import load_weights, save_weights
from corpora.tokens import Floats, TokenText
from lm_builder.models.language_model import LanguageModel, TrainingUnits
from lm_builder.neural.network import Network, State
from lm_builder.neural.sampling import sample_from_network
from lm_builder.neural.scoring import score_with_network
from lm_builder.neural.settings import LstmSettings, NeuralSettings, TransformerSettings
from lm_builder.neural.training import train_network

NETWORK_FILE = "network.json"
WEIGHTS_FILE = "weights.safetensors"


class _StoredNetwork(Stored):
    settings: LstmSettings | TransformerSettings = Field(discriminator="type")
    dev_word_perplexities: list[float]


class NeuralState(NamedTuple):
    """The network's memory of a sentence so far, and what it expects next."""

    memory: State
    log_probabilities: Tensor


class NeuralModel(LanguageModel):
    """An LSTM or a Transformer. It scores in float32 on every device."""

    def __init__(
        self, units: Sequence[str], network: Network, settings: NeuralSettings, curve: list[float]
    ):
        self.units = units
        self.network = network
        self.settings = settings
        """With every default filled in."""
        self._curve = curve

    @classmethod
    def train(cls, settings: NeuralSettings, units: TrainingUnits) -> "NeuralModel":
        """Train with settings that `for_corpus` has completed."""
        with seeded(units.seed):
            network = settings.build(len(units.train.vocabulary))
        curve = train_network(network, units, settings)
        return cls(units.train.vocabulary, network, settings, curve)

    @classmethod
    def load(cls, folder: Path, units: Sequence[str]) -> "NeuralModel":
        """Read what `save` wrote."""
        stored = _StoredNetwork.read(folder / NETWORK_FILE)
        settings = stored.settings.for_corpus(0)
        device = choose_device(running_device(settings))
        network = load_weights(lambda: settings.build(len(units)), folder / WEIGHTS_FILE)
        return cls(units, network.to(device), settings, stored.dev_word_perplexities)

    def save(self, folder: Path) -> None:
        stored = _StoredNetwork.model_validate(
            {"settings": self.settings, "dev_word_perplexities": self._curve}
        )
        stored.write(folder / NETWORK_FILE)
        save_weights(self.network, folder / WEIGHTS_FILE)

    def log10_probabilities(self, text: TokenText) -> Floats:
        return score_with_network(self.network, text.in_vocabulary(self.units))

    def start(self) -> NeuralState:
        return self._read(SENTENCE_START_ID, None)

    def advance(self, state: NeuralState, unit: int) -> tuple[float, NeuralState]:
        if not 0 <= unit < len(self.units):
            raise IndexError(f"unit {unit} is not among the model's {len(self.units)}")
        return state.log_probabilities[unit].item() / math.log(10), self._read(unit, state.memory)

    def next_log10_probabilities(self, state: NeuralState) -> Floats:
        return state.log_probabilities.numpy().astype(np.float64) / math.log(10)

    def sample(self, sentences: int, seed: int) -> TokenText:
        return TokenText(self.units, *sample_from_network(self.network, sentences, seed))

    def summary(self) -> dict[str, Any]:
        return {
            "parameters": sum(weights.numel() for weights in self.network.parameters()),
            "learning_curve": [
                {"epoch": epoch, "dev_word_perplexity": perplexity}
                for epoch, perplexity in enumerate(self._curve, 1)
            ],
        }

    @torch.no_grad()
    def _read(self, unit: int, memory: State | None) -> NeuralState:
        inputs = torch.tensor([[unit]], device=device_of(self.network))
        features, memory = self.network(inputs, memory)
        return NeuralState(memory, self.network.log_probabilities(features[0, 0]).cpu())
