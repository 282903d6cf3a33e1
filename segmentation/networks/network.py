"""What both encoder-decoders share: the probability of each action, and the loss."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpora.support.training.batches import FILLING
from segmentation.networks.edits import COPY, SKIP, STOP
from segmentation.networks.symbols import PADDING

State = tuple[Tensor, ...]
"""What a decoder remembers, with a row for each hypothesis. It is empty before the first step."""


class Encoded(NamedTuple):
    """A batch of sources, as a decoder reads it."""

    vectors: Tensor
    """For each symbol of each source, and for its end."""
    lengths: Tensor
    keys_values: tuple[Tensor, ...] = ()
    """For each layer that attends to the whole source."""


class Steps(NamedTuple):
    """The next steps `[hypothesis, step]` of a decoder."""

    sources: Tensor
    """The number of each hypothesis's source."""
    positions: Tensor
    """The source symbol that the step may copy or skip."""
    previous: Tensor
    """The action before the step. The first step follows `STOP`."""


class EditNetwork(nn.Module, ABC):
    """The decoder reads its last action and the encoder's vector at its position in the source.

    The position follows from the actions so far, so training needs no loop over steps.
    """

    def __init__(self, encoder: nn.Module, encoder_width: int, width: int, actions: int):
        super().__init__()
        self.encoder = encoder
        self.bridge = nn.Linear(encoder_width, width)
        self.actions = nn.Embedding(actions, width)
        nn.init.normal_(self.actions.weight, std=0.3)

    def encode(self, ids: Tensor) -> Encoded:
        """Read padded rows of `SymbolTable.encode`."""
        return Encoded(self.bridge(self.encoder(ids))[:, 1:], (ids != PADDING).sum(1) - 2)

    def decode(self, encoded: Encoded, steps: Steps, state: State = ()) -> tuple[Tensor, State]:
        """The log probabilities of the actions at each step, and the state after the last."""
        places = steps.sources[:, None] * encoded.vectors.shape[1] + steps.positions
        attended = encoded.vectors.flatten(0, 1).index_select(0, places.flatten())
        inputs = attended.unflatten(0, places.shape) + self.actions(steps.previous)
        logits, state = self._logits(inputs, encoded, steps, state)
        at_end = steps.positions == encoded.lengths[steps.sources, None]
        impossible = torch.zeros_like(logits, dtype=torch.bool)
        impossible[..., STOP] = ~at_end
        impossible[..., COPY] = impossible[..., SKIP] = at_end
        return logits.float().masked_fill(impossible, -torch.inf).log_softmax(2), state

    def loss(self, batch: Tensor) -> Tensor:
        """The negative log probability of `[ids or actions, example, time]`, with `FILLING`."""
        # A CPU is spared the columns that hold only filling. A GPU replays fixed shapes.
        ids, actions = (
            part if part.is_cuda else part[:, (part != FILLING).any(0)] for part in batch
        )
        ids = ids.masked_fill(ids == FILLING, PADDING)
        previous = functional.pad(actions[:, :-1].clamp(min=STOP), (1, 0), value=STOP)
        positions = ((previous == COPY) | (previous == SKIP)).cumsum(1)
        steps = Steps(torch.arange(len(ids), device=ids.device), positions, previous)
        scores, _ = self.decode(self.encode(ids), steps)
        return functional.nll_loss(
            scores.flatten(0, 1), actions.flatten(), ignore_index=FILLING, reduction="sum"
        )

    @abstractmethod
    def _logits(
        self, inputs: Tensor, encoded: Encoded, steps: Steps, state: State
    ) -> tuple[Tensor, State]:
        """A score for every action at each step, and the state after the last."""
