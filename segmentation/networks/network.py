"""The network that gives a probability to each action."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from segmentation.networks.edits import COPY, SKIP, STOP
from segmentation.networks.encoder import PADDING, Encoder
from segmentation.networks.settings import EncoderDecoderSettings

NO_ACTION = -1
"""Pads rows of actions."""
State = tuple[Tensor, Tensor]


class EditNetwork(nn.Module):
    """The decoder reads its last action and the encoder's vector at the attended symbol.

    Where it attends follows from the actions so far, so training needs no loop over steps.
    """

    def __init__(self, symbols: int, actions: int, settings: EncoderDecoderSettings):
        super().__init__()
        self.width = settings.decoder_width
        self.encoder = Encoder(symbols, settings)
        self.bridge = nn.Linear(self.encoder.output_width, self.width)
        self.actions = nn.Embedding(actions, self.width)
        nn.init.normal_(self.actions.weight, std=0.3)
        self.decoder = nn.LSTM(self.width, self.width, batch_first=True)
        self.output = nn.Linear(2 * self.width, actions)

    def encode(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each source symbol and for the end, and the length of each source."""
        return self.bridge(self.encoder(ids))[:, 1:], (ids != PADDING).sum(1) - 2

    def decode(
        self, attended: Tensor, previous: Tensor, at_end: Tensor, state: State | None = None
    ) -> tuple[Tensor, State]:
        """The log probabilities of the next actions. The first step follows `STOP`."""
        inputs = attended + self.actions(previous)
        outputs, next_state = self.decoder(inputs, state)
        logits = self.output(torch.cat([outputs, inputs.relu()], 2)).float()
        impossible = torch.zeros_like(logits, dtype=torch.bool)
        impossible[..., STOP] = ~at_end
        impossible[..., COPY] = impossible[..., SKIP] = at_end
        return logits.masked_fill(impossible, -torch.inf).log_softmax(2), next_state

    def loss(self, ids: Tensor, actions: Tensor) -> Tensor:
        """The negative log probability of padded rows of actions."""
        vectors, lengths = self.encode(ids)
        previous = functional.pad(actions[:, :-1].clamp(min=STOP), (1, 0), value=STOP)
        positions = ((previous == COPY) | (previous == SKIP)).cumsum(1)
        attended = vectors.gather(1, positions[..., None].expand(-1, -1, self.width))
        scores, _ = self.decode(attended, previous, positions == lengths[:, None])
        return functional.nll_loss(
            scores.flatten(0, 1), actions.flatten(), ignore_index=NO_ACTION, reduction="sum"
        )
