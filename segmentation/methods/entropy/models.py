"""The two character models, and their uncertainty at each boundary."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from corpora.support.training.batches import length_batches, padded
from corpora.support.training.devices import device_of
from corpora.support.training.recurrent import Float32Lstm
from corpora.tokens import Floats, lengths_of
from segmentation.networks.symbols import PADDING

_SYMBOL_WIDTH = 32
_BATCH_TOKENS = 8192
Rows = Sequence[Sequence[int]]
"""Words, as `SymbolTable.encode` numbers them."""


class _CharacterModel(nn.Module):
    def __init__(self, symbols: int, width: int):
        super().__init__()
        self.symbols = nn.Embedding(symbols, _SYMBOL_WIDTH)
        self.lstm = Float32Lstm(_SYMBOL_WIDTH, width, batch_first=True)
        self.output = nn.Linear(width, symbols)

    def forward(self, ids: Tensor) -> Tensor:
        """The log probabilities of the symbol after each one."""
        logits: Tensor = self.output(self.lstm(self.symbols(ids))[0])
        return logits.float().log_softmax(2)

    def loss(self, rows: Rows) -> Tensor:
        ids = padded(rows, PADDING, device_of(self))
        predicted, following = self(ids[:, :-1]).flatten(0, 1), ids[:, 1:].flatten()
        return functional.nll_loss(predicted, following, ignore_index=PADDING, reduction="sum")

    def entropies(self, rows: Rows) -> list[Floats]:
        """In bits, after each grapheme of a row but the last."""
        scores = self(padded(rows, PADDING, device_of(self)))
        bits = (-(scores.exp() * scores).sum(2) / math.log(2)).double().cpu().numpy()
        return [values[1 : len(row) - 2] for values, row in zip(bits, rows, strict=True)]


class CharacterModels(nn.Module):
    """One model reads words from the left, and one from the right."""

    def __init__(self, symbols: int, width: int):
        super().__init__()
        self.from_left = _CharacterModel(symbols, width)
        self.from_right = _CharacterModel(symbols, width)

    def loss(self, rows: Rows) -> Tensor:
        """The negative log probability of the words, in both directions."""
        return self.from_left.loss(rows) + self.from_right.loss([row[::-1] for row in rows])

    @torch.inference_mode()
    def entropies(self, rows: Rows) -> list[Floats]:
        """At each boundary inside each word, the sum of the entropies of what lies beyond it."""
        sums = [np.empty(0)] * len(rows)
        for batch in length_batches(lengths_of(rows), _BATCH_TOKENS):
            from_left = self.from_left.entropies([rows[number] for number in batch])
            from_right = self.from_right.entropies([rows[number][::-1] for number in batch])
            for number, left, right in zip(batch, from_left, from_right, strict=True):
                sums[number] = left + right[::-1]
        return sums
