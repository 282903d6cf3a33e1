"""Training a network on sentences of units."""

import numpy as np
import torch
from torch import Tensor

from corpora.reserved import UNKNOWN_ID
from corpora.support.training.batches import Indices
from corpora.support.training.devices import device_of
from corpora.support.training.loop import Task, fit
from corpora.support.training.settings import TrainingSettings
from lm_builder.models.language_model import TrainingUnits
from lm_builder.neural.loss import summed_loss
from lm_builder.neural.network import Network
from lm_builder.neural.scoring import score_with_network
from lm_builder.neural.sequences import Sequences

_MOST_BUCKETS = 4
"""An update of one length would teach that all sentences end there."""
_LEAST_BUCKET_TOKENS = 256
_HIDDEN_SINGLETONS = 0.5
"""How often a unit seen once is read as `<unk>`, so that the network learns to go on after one."""


def train_network(
    network: Network, units: TrainingUnits, settings: TrainingSettings, context: int
) -> list[float]:
    """Train in place, and return the dev word perplexity after each epoch."""
    sequences = Sequences.of(units.train).split(context)
    counts = np.bincount(sequences.targets, minlength=len(units.train.vocabulary))
    with torch.no_grad():
        network.bias.copy_(torch.from_numpy(np.log((counts + 1) / (counts + 1).sum())))
    hiding = torch.from_numpy(np.where(counts == 1, _HIDDEN_SINGLETONS, 0).astype(np.float32))

    def loss(batch: Indices) -> Tensor:
        positions = sequences.positions(batch)
        device = device_of(network)
        inputs, real, targets = sequences.tensors(positions, device)
        hidden = torch.rand(inputs.shape, device=device) < hiding.to(device)[inputs]
        features, _ = network(inputs.masked_fill(hidden, UNKNOWN_ID))
        return summed_loss(network, features.flatten(0, 1).index_select(0, real), targets)

    known = Sequences.of(units.dev).targets != UNKNOWN_ID

    def dev_word_perplexity() -> float:
        total = score_with_network(network, units.dev)[known].sum()
        return float(10 ** (-total / (units.dev_words + len(units.dev))))

    task = Task(
        "the neural model",
        sequences.lengths,
        loss,
        dev_word_perplexity,
        "dev word perplexity",
        buckets=min(max(2, (settings.batch_tokens or 0) // _LEAST_BUCKET_TOKENS), _MOST_BUCKETS),
        distributed=True,
        cpu_bfloat16=network.cpu_bfloat16,
    )
    return fit(network, task, settings, units.seed, units.checkpoints)
