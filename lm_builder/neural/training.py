"""Training a network on sentences of units."""

import copy

import numpy as np
import torch
from torch import Tensor

from corpora.reserved import UNKNOWN_ID
from corpora.support.progress import log
from corpora.support.training.devices import choose_device
from corpora.support.training.loop import PaddedLoss, Task, fit
from corpora.tokens import Floats, TokenText
from lm_builder.models.language_model import TrainingUnits
from lm_builder.neural.loss import summed_loss
from lm_builder.neural.network import Network
from lm_builder.neural.scoring import score_with_network
from lm_builder.neural.sequences import Sequences
from lm_builder.neural.settings import NeuralSettings

_MOST_BUCKETS = 4
"""An update of one length would teach that all sentences end there."""
_LEAST_BUCKET_TOKENS = 256
_UPDATES_THAT_EVEN_OUT = 200
"""With so many in an epoch, one length in each costs under 1%, and a GPU is thrice as fast."""
_HIDDEN_SINGLETONS = 0.5
"""How often a unit seen once is read as `<unk>`, so that the network learns to go on after one."""
_IN_DOMAIN_EPOCHS, _IN_DOMAIN_RATE = 2, 0.6


def train_network(network: Network, units: TrainingUnits, settings: NeuralSettings) -> list[float]:
    """Train in place, and return the dev word perplexity after each epoch.

    With several sources, training ends on the one that is most like dev, if that helps.
    """
    with torch.no_grad():
        network.bias.copy_(torch.from_numpy(_log_shares(units.train)))
    curve = _fit_to(units.train, "the neural model", network, units, settings)
    if len(units.sources) < 2:
        return curve
    in_dev = units.dev.predicted_counts()
    name = max(units.sources, key=lambda one: _log_shares(units.sources[one]) @ in_dev)
    general = copy.deepcopy(network.state_dict())
    gently = {
        "epochs": _IN_DOMAIN_EPOCHS,
        "learning_rate": _IN_DOMAIN_RATE * (settings.learning_rate or 0),
    }
    further = _fit_to(
        units.sources[name], f"the neural model on {name}", network, units,
        settings.model_copy(update=gently),
    )  # fmt: skip
    if min(further) < min(curve):
        return curve + further
    log.info(f"Training further on {name} alone did not help on dev, and is undone.")
    network.load_state_dict(general)
    return curve


def _log_shares(text: TokenText) -> Floats:
    counts = text.predicted_counts() + 1
    return np.asarray(np.log(counts / counts.sum()))


def _buckets(tokens: int, batch_tokens: int, on_gpu: bool) -> int:
    if on_gpu and tokens >= _UPDATES_THAT_EVEN_OUT * batch_tokens:
        return 1
    return min(max(2, batch_tokens // _LEAST_BUCKET_TOKENS), _MOST_BUCKETS)


def _fit_to(
    text: TokenText, name: str, network: Network, units: TrainingUnits, settings: NeuralSettings
) -> list[float]:
    sequences = Sequences.of(text).split(settings.context)
    hiding = torch.from_numpy(_HIDDEN_SINGLETONS * (units.train.predicted_counts() == 1))
    hiding = hiding.to(choose_device(settings.device), torch.float32)

    def loss(batch: Tensor) -> Tensor:
        inputs, targets = batch[0].clamp_min(0), batch[1]
        hidden = torch.rand(inputs.shape, device=inputs.device) < hiding[inputs]
        features, _ = network(inputs.masked_fill(hidden, UNKNOWN_ID))
        return summed_loss(network, features.flatten(0, 1), targets.flatten())

    known = Sequences.of(units.dev).targets != UNKNOWN_ID

    def dev_word_perplexity() -> float:
        total = score_with_network(network, units.dev)[known].sum()
        return float(10 ** (-total / (units.dev_words + len(units.dev))))

    task = Task(
        name,
        sequences.lengths,
        PaddedLoss(lambda examples: sequences.at(sequences.positions(examples)), loss, network),
        dev_word_perplexity,
        "dev word perplexity",
        buckets=_buckets(text.predicted_tokens, settings.batch_tokens or 1, hiding.is_cuda),
        distributed=True,
        cpu_bfloat16=network.cpu_bfloat16,
    )
    return fit(network, task, settings, units.seed, units.checkpoints)
