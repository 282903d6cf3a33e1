"""Stepping a network through many hypotheses at once."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from corpora.reserved import SENTENCE_START_ID
from corpora.support.training.devices import device_of
from corpora.tokens import Floats, Offsets
from lm_builder.neural.loss import rows_at_once
from lm_builder.neural.model import NeuralModel
from lm_builder.neural.network import State
from lm_builder.neural.products import exact_product
from lm_builder.neural.transformer import TransformerNetwork

_UNREAD = -1
_HASH_FACTOR = 0x5851F42D4C957F2D
_WINDOWS_AT_ONCE = 128


class NeuralHistories:
    """A tree of unit sequences, numbered from 0 for the start of a sentence.

    The network reads a history only when a unit after it is asked for, and only once. A
    Transformer keeps one position's keys and values for each history, and gathers its window.
    """

    @torch.no_grad()
    def __init__(self, model: NeuralModel):
        network = model.network
        self._device, self._embedding = device_of(network), network.embedding.weight
        self._bias = network.output_bias()
        self._read = network.reader(exact_product)
        self._logits = exact_product(self._embedding, self._bias)
        self._context = model.settings.context if isinstance(network, TransformerNetwork) else 0
        self._together = rows_at_once(len(self._bias), self._device)
        if self._context:
            self._together = min(self._together, _WINDOWS_AT_ONCE)
        self._tables: list[Tensor] = []
        """A row for each history that was read: features, log normaliser, and the state."""
        self.clear()

    def clear(self) -> None:
        """Forget all histories but the start."""
        self._children: dict[int, int] = {}
        self._tree = np.array([[0], [SENTENCE_START_ID], [1], [_UNREAD]])
        """For each history: its parent, its last unit, its length, and its row in the tables."""
        self._rows_used = 0

    @torch.no_grad()
    def step(self, histories: Offsets, units: Offsets) -> tuple[Floats, Offsets]:
        """The log10 probability of each unit after its history, and the longer histories."""
        unread = np.unique(histories[self._tree[3, histories] == _UNREAD])
        unread = unread[np.argsort(self._tree[2, unread], kind="stable")]
        for start in range(0, len(unread), self._together):
            self._read_histories(unread[start : start + self._together])
        rows, wanted = self._tensor(self._tree[3, histories]), self._tensor(units)
        features, normalisers = (table.index_select(0, rows) for table in self._tables[:2])
        logits = features.mul_(self._embedding.index_select(0, wanted)).sum(1) + self._bias[wanted]
        scores = (logits - normalisers).cpu().numpy().astype(np.float64) / math.log(10)
        return scores, self._extended(histories, units)

    def recent(self, histories: Offsets, length: int) -> Offsets:
        """A hash of the last `length` units of each history."""
        hashes = np.zeros(len(histories), np.int64)
        for _ in range(length):
            hashes = (hashes + self._tree[1, histories]) * _HASH_FACTOR
            histories = self._tree[0, histories]
        return hashes

    def _extended(self, histories: Offsets, units: Offsets) -> Offsets:
        children, known = self._children, len(self._children)
        pairs = (histories * len(self._bias) + units).tolist()
        longer = np.array([children.setdefault(pair, len(children) + 1) for pair in pairs])
        if len(children) >= self._tree.shape[1]:
            self._tree = np.pad(self._tree, ((0, 0), (0, len(children))), constant_values=_UNREAD)
        new = longer > known
        self._tree[:3, longer[new]] = histories[new], units[new], self._tree[2, histories[new]] + 1
        return longer

    def _read_histories(self, histories: Offsets) -> None:
        before = self._state_after(self._tree[0, histories]) if self._rows_used else None
        features, state = self._read(self._tensor(self._tree[1, histories]), before)
        if self._context:
            state = tuple(window[..., -1, :] for window in state[1:])
        logits = self._logits(features)
        normalisers = logits[:, 0] - logits.log_softmax(1)[:, 0]  # Quicker than logsumexp.
        values = [features, normalisers, *state]
        first, self._rows_used = self._rows_used, self._rows_used + len(histories)
        self._tables = self._tables or [value[:0] for value in values]
        for place, (table, value) in enumerate(zip(self._tables, values, strict=True)):
            if len(table) < self._rows_used:
                filling = (0, 0) * (table.dim() - 1) + (0, self._rows_used)
                table = self._tables[place] = functional.pad(table, filling)
            table[first : self._rows_used] = value
        self._tree[3, histories] = np.arange(first, self._rows_used)

    def _state_after(self, histories: Offsets) -> State:
        if not self._context:
            rows = self._tensor(self._tree[3, histories])
            return tuple(table.index_select(0, rows) for table in self._tables[2:])
        lengths, ancestors = self._tree[2, histories], [histories]
        for _ in range(min(lengths.max(), self._context) - 1):
            ancestors.append(self._tree[0, ancestors[-1]])
        # Short windows are filled up with the start, which the network masks there.
        rows = self._tensor(self._tree[3, np.column_stack(ancestors[::-1])])
        windows = (table[rows].permute(0, 2, 3, 1, 4) for table in self._tables[2:])
        return (self._tensor(lengths), *windows)

    def _tensor(self, values: Offsets) -> Tensor:
        return torch.from_numpy(values).to(self._device, torch.int64)
