"""A Transformer with rotary positions and a sliding window, so that any length can be read."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from lm_builder.neural.network import Network, State

_FEED_FORWARD_RATIO = 3
LONGEST_WAVE = 1000.0


class TransformerNetwork(Network):
    """The state is the number of units read, then the window's keys and values in each layer."""

    sampled_together = 512

    def __init__(
        self, units: int, embedding: int, width: int, layers: int, dropout: float,
        heads: int, context: int,
    ):  # fmt: skip
        super().__init__(units, embedding, dropout)
        self._context, self._head_width = context, width // heads
        self.widen = nn.Linear(embedding, width, bias=False)
        self.blocks = nn.ModuleList(_Block(width, heads, dropout) for _ in range(layers))
        self.projection = nn.Linear(width, embedding, bias=False)
        self.output_norm = nn.LayerNorm(embedding)

    def encode(self, inputs: Tensor, state: State | None) -> tuple[Tensor, State]:
        sentences, length, _ = inputs.shape
        read = torch.zeros(sentences, dtype=torch.int64, device=inputs.device)
        windows: list[Tensor | None] = [None] * len(self.blocks)
        remembered = 0
        if state is not None:
            read, windows, remembered = state[0], list(state[1:]), state[1].shape[-2]
        times = torch.arange(length, device=inputs.device)
        rotation = self._rotation(read[:, None] + times)
        distance = times[:, None] - torch.arange(-remembered, length, device=inputs.device)
        visible = (distance >= 0) & (distance < self._context)
        if remembered:
            # Sentences of different lengths share a batch; the shorter windows start with filling.
            places = read[:, None] + torch.arange(-remembered, length, device=inputs.device)
            visible = visible & (places >= 0)[:, None, None, :]
        hidden = self.widen(inputs).float()
        after = [read + length]
        for block, window in zip(self.blocks, windows, strict=True):
            hidden, keys_values = block(hidden, rotation, visible, window)
            after.append(keys_values[..., -self._context :, :])
        return self.output_norm(self.projection(hidden)), tuple(after)

    def _rotation(self, positions: Tensor) -> Tensor:
        """A complex turn for each pair of a head's values. Late positions need float64 angles."""
        steps = torch.linspace(0, 1, self._head_width // 2, device=positions.device)
        angles = (
            positions[:, :, None, None, None] * (-math.log(LONGEST_WAVE) * steps.double()).exp()
        )
        return torch.polar(torch.ones_like(angles), angles).to(torch.complex64)


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float):
        super().__init__()
        self._heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.attention_in = nn.Linear(width, 3 * width, bias=False)
        self.attention_out = nn.Linear(width, width, bias=False)
        self.feed_norm = nn.LayerNorm(width)
        self.feed_in = nn.Linear(width, _FEED_FORWARD_RATIO * width, bias=False)
        self.feed_out = nn.Linear(_FEED_FORWARD_RATIO * width, width, bias=False)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, hidden: Tensor, rotation: Tensor, visible: Tensor, window: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The new hidden values, and `[sentences, 2, heads, time, width]` keys and values."""
        projected = self.attention_in(self.attention_norm(hidden))
        turning, values = projected.unflatten(-1, (3, self._heads, -1)).split([2, 1], 2)
        queries, keys = _rotated(turning, rotation).split(1, 2)
        keys_values = torch.cat([keys, values], 2).permute(0, 2, 3, 1, 4)
        if window is not None:
            keys_values = torch.cat([window, keys_values], -2)
        attended = functional.scaled_dot_product_attention(
            queries.squeeze(2).transpose(1, 2),
            keys_values[:, 0],
            keys_values[:, 1],
            attn_mask=visible,
        )
        hidden = hidden + self.dropout(self.attention_out(attended.transpose(1, 2).flatten(2)))
        expanded = functional.gelu(self.feed_in(self.feed_norm(hidden)))
        return hidden + self.dropout(self.feed_out(expanded)), keys_values


def _rotated(values: Tensor, rotation: Tensor) -> Tensor:
    pairs = torch.view_as_complex(values.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotation).flatten(-2).to(values.dtype)
