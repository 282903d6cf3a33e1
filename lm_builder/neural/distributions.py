"""A network's whole distribution of the next unit, at each position of a text."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray

from corpora.support.training.batches import FILLING, Indices, length_batches
from corpora.support.training.devices import device_of
from corpora.tokens import TokenText
from lm_builder.neural.loss import rows_at_once
from lm_builder.neural.model import NeuralModel
from lm_builder.neural.products import quick_product
from lm_builder.neural.sequences import Sequences


@torch.no_grad()
def distributions(
    model: NeuralModel, text: TokenText
) -> Iterator[tuple[Indices, NDArray[np.float32]]]:
    """Blocks of positions, numbered as scores are, with a row of probabilities for each.

    A sentence of more than `context` units is read in pieces, as in training.
    """
    network, sequences = model.network, Sequences.of(text).split(model.settings.context)
    device = device_of(network)
    read = network.sentence_reader(quick_product)
    logits = quick_product(network.embedding.weight, network.output_bias())
    rows = rows_at_once(len(network.bias), device)
    for batch in length_batches(sequences.lengths, network.read_together):
        positions = sequences.positions(batch)
        inputs = torch.from_numpy(sequences.at(positions)[0]).to(device)
        features, real = read(inputs.clamp_min(0))[inputs != FILLING], positions != FILLING
        places = positions[real]
        for start in range(0, len(places), rows):
            block = slice(start, start + rows)
            yield places[block], logits(features[block]).softmax(-1).cpu().numpy()
