"""Scoring whole texts with a network."""

import math

import numpy as np
import torch

from corpora.support.training.batches import FILLING, length_batches
from corpora.support.training.devices import device_of
from corpora.tokens import Floats, TokenText
from lm_builder.neural.loss import rows_at_once
from lm_builder.neural.network import Network
from lm_builder.neural.sequences import Sequences

_BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}
_STRETCH = 512
"""A longer sentence is read in stretches, with the state carried from one to the next."""


@torch.no_grad()
def score_with_network(network: Network, text: TokenText) -> Floats:
    """The log10 probability of each token and `</s>`, in the order of the text."""
    device = device_of(network)
    rows = rows_at_once(len(network.bias), device)
    sequences = Sequences.of(text)
    scores = np.empty(len(sequences.targets))
    for batch in length_batches(sequences.lengths, _BATCH_TOKENS[device.type]):
        positions, state = sequences.positions(batch), None
        for start in range(0, positions.shape[1], _STRETCH):
            stretch = positions[:, start : start + _STRETCH]
            inputs, targets = torch.from_numpy(sequences.at(stretch)).to(device)
            features, state = network(inputs.clamp_min(0), state)
            real = targets != FILLING
            blocks = zip(features[real].split(rows), targets[real].split(rows), strict=True)
            picked = [
                network.log_probabilities(block).gather(1, wanted[:, None])
                for block, wanted in blocks
            ]
            scores[stretch[stretch != FILLING]] = torch.cat(picked).flatten().cpu().numpy()
    return scores / math.log(10)
