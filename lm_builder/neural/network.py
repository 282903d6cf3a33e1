"""What the LSTM and the Transformer share: tied embeddings at both ends, and a carried state."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from corpora.reserved import SENTENCE_START_ID
from lm_builder.neural.products import ProductMaker

State = tuple[Tensor, ...]
"""All that a network remembers of the units so far. Each tensor has one row a sentence."""
Reader = Callable[[Tensor, State | None], tuple[Tensor, State]]
"""Reads one more unit of each sentence, and gives `[sentences, embedding]` features."""

IMPOSSIBLE = -1e4
"""The logit of a unit that is never predicted. It is finite, so that sums stay numbers."""


class Network(nn.Module, ABC):
    """Maps units to features, whose products with the embeddings are the next unit's logits."""

    sampled_together: ClassVar[int]
    """How many sentences a CPU samples at once; the size of the state limits it."""
    read_together: ClassVar[int] = 2048
    """How many units `sentence_reader` should be given at once."""
    cpu_bfloat16 = False
    """Whether its products are large enough to repay rounding their factors, in training."""

    def __init__(self, units: int, embedding: int, dropout: float):
        super().__init__()
        self.embedding = nn.Embedding(units, embedding)
        nn.init.normal_(self.embedding.weight, std=0.5 * embedding**-0.5)
        self.bias = nn.Parameter(torch.zeros(units))
        # The embeddings have the scale that suits the output; the input gets its own.
        self.input_norm = nn.LayerNorm(embedding)
        self.dropout = nn.Dropout(dropout)

    def forward(self, units: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """Read `[sentences, time]` units after `state`, or from the start of the sentences."""
        return self.encode(self.dropout(self.input_norm(self.embedding(units))), state)

    @abstractmethod
    def encode(self, inputs: Tensor, state: State | None) -> tuple[Tensor, State]:
        """The features at each time, from the inputs up to that time, and the last state."""

    def reader(self, product: ProductMaker) -> Reader:
        """Reading unit by unit with fixed weights, for which a network may have a faster way."""

        def read(units: Tensor, state: State | None) -> tuple[Tensor, State]:
            features, after = self(units[:, None], state)
            return features[:, 0], after

        return read

    def sentence_reader(self, product: ProductMaker) -> Callable[[Tensor], Tensor]:
        """From `[sentences, time]` units to their features, with fixed weights."""
        return lambda units: self(units)[0]

    def output_bias(self) -> Tensor:
        """The bias of the logits, with `<s>` ruled out."""
        bias = self.bias.clone()
        bias[SENTENCE_START_ID].fill_(IMPOSSIBLE)
        return bias

    def log_probabilities(self, features: Tensor) -> Tensor:
        """The natural logarithm of each unit's probability."""
        logits = nn.functional.linear(features, self.embedding.weight, self.output_bias())
        return logits.log_softmax(-1)
