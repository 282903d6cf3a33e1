"""The Transformer encoder-decoder. It knows distances only, so it reads words of any length."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from segmentation.networks.network import EditNetwork, Encoded, State, Steps
from segmentation.networks.settings import EncoderDecoderSettings
from segmentation.networks.symbols import INPUT_WIDTH, PADDING, SymbolReader

_HEADS = 4
_FEED_FORWARD_RATIO = 2
_REACH = 24
"""How many symbols or actions away one layer can look."""
_HIDDEN = -1e4
"""The bias of a key that cannot be seen. It is finite, since padding may see no key at all."""


class TransformerEditNetwork(EditNetwork):
    """The decoder attends to its own steps, and to the source around its position.

    The state is the keys and values of the latest steps in each layer.
    """

    def __init__(self, symbols: int, actions: int, settings: EncoderDecoderSettings):
        width = settings.decoder_width
        super().__init__(_Encoder(symbols, settings), settings.width, width, actions)
        layers = (_DecoderLayer(width, settings.dropout) for _ in range(settings.decoder_layers))
        self.layers = cast(Iterable[_DecoderLayer], nn.ModuleList(layers))
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, actions)

    def encode(self, ids: Tensor) -> Encoded:
        vectors, lengths, _ = super().encode(ids)
        keys_values = tuple(layer.to_source.keys_values(vectors) for layer in self.layers)
        return Encoded(vectors, lengths, keys_values)

    def _logits(
        self, inputs: Tensor, encoded: Encoded, steps: Steps, state: State
    ) -> tuple[Tensor, State]:
        remembered = state[0].shape[1] if state else 0
        times = torch.arange(-remembered, inputs.shape[1], device=inputs.device)
        offsets = times - times[remembered:, None]
        own = _buckets(offsets[None], offsets <= 0)
        places = torch.arange(encoded.vectors.shape[1], device=inputs.device)
        inside = places <= encoded.lengths[steps.sources, None, None]
        in_source = _buckets(places - steps.positions[..., None], inside)
        states, after = inputs, []
        for number, layer in enumerate(self.layers):
            states, seen = layer.to_self.among(states, own, state[number] if state else None)
            source = encoded.keys_values[number].index_select(0, steps.sources)
            states = layer.feed_forward(layer.to_source(states, source, in_source))
            after.append(seen[:, -_REACH:])
        return self.output(self.norm(states)), tuple(after)


class _Encoder(SymbolReader):
    def __init__(self, symbols: int, settings: EncoderDecoderSettings):
        super().__init__(symbols, settings)
        width, dropout, layers = settings.width, settings.dropout, range(settings.layers)
        self.widen = nn.Linear(INPUT_WIDTH, width)
        attentions = (_Attention(width, dropout) for _ in layers)
        self.attentions = cast(Iterable[_Attention], nn.ModuleList(attentions))
        self.feed_forwards = nn.ModuleList(_FeedForward(width, dropout) for _ in layers)
        self.norm = nn.LayerNorm(width)

    def forward(self, ids: Tensor) -> Tensor:
        places = torch.arange(ids.shape[1], device=ids.device)
        buckets = _buckets(places - places[:, None], (ids != PADDING)[:, None])
        states = self.widen(self.embed(ids)).float()
        for attention, feed_forward in zip(self.attentions, self.feed_forwards, strict=True):
            states = feed_forward(attention.among(states, buckets)[0])
        return functional.dropout(self.norm(states), self._settings.dropout, self.training)


class _DecoderLayer(nn.Module):
    def __init__(self, width: int, dropout: float):
        super().__init__()
        self.to_self = _Attention(width, dropout)
        self.to_source = _Attention(width, dropout)
        self.feed_forward = _FeedForward(width, dropout)


class _Attention(nn.Module):
    """A residual block. Each head learns a bias for each offset from the query to the key."""

    def __init__(self, width: int, dropout: float):
        super().__init__()
        inner = width + -width % _HEADS
        self.norm = nn.LayerNorm(width)
        self.queries = nn.Linear(width, inner, bias=False)
        self.keys_values = nn.Linear(width, 2 * inner, bias=False)
        self.output = nn.Linear(inner, width, bias=False)
        self.dropout = nn.Dropout(dropout)
        # The heads start out looking left and right, near and far: little data cannot teach that.
        offsets = torch.tensor([[offset] for offset in range(-_REACH, _REACH + 1)])
        centres, slopes = torch.tensor([[-1, 1, 0, 0], [1, 1, 0.25, 0.06]])
        self.biases = nn.Parameter(-slopes * (offsets - centres).abs())

    def forward(self, states: Tensor, keys_values: Tensor, buckets: Tensor) -> Tensor:
        """Attend to another sequence."""
        return states + self._attend(self.norm(states), keys_values, buckets)

    def among(
        self, states: Tensor, buckets: Tensor, earlier: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Attend to the states themselves and to `earlier`. Also gives all keys and values."""
        normed = self.norm(states)
        keys_values = self.keys_values(normed)
        if earlier is not None:
            keys_values = torch.cat([earlier, keys_values], 1)
        return states + self._attend(normed, keys_values, buckets), keys_values

    def _attend(self, normed: Tensor, keys_values: Tensor, buckets: Tensor) -> Tensor:
        queries, keys, values = (
            part.unflatten(2, (_HEADS, -1)).transpose(1, 2)
            for part in (self.queries(normed), *keys_values.chunk(2, 2))
        )
        table = functional.pad(self.biases, (0, 0, 0, 1), value=_HIDDEN)
        biases = table.index_select(0, buckets.flatten()).unflatten(0, buckets.shape)
        scores = queries @ keys.mT * queries.shape[3] ** -0.5 + biases.permute(0, 3, 1, 2)
        attended = (scores.softmax(3) @ values).transpose(1, 2).flatten(2)
        change: Tensor = self.dropout(self.output(attended))
        return change


class _FeedForward(nn.Module):
    """A residual block with a gate (SwiGLU)."""

    def __init__(self, width: int, dropout: float):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gates_values = nn.Linear(width, 2 * _FEED_FORWARD_RATIO * width)
        self.output = nn.Linear(_FEED_FORWARD_RATIO * width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor) -> Tensor:
        gates, values = self.gates_values(self.norm(states)).chunk(2, 2)
        change: Tensor = self.dropout(self.output(functional.silu(gates) * values))
        return states + change


def _buckets(offsets: Tensor, visible: Tensor) -> Tensor:
    """The row of biases for each `[sequence, query, key]`. The row after the last hides a key."""
    return (offsets + _REACH).masked_fill(~visible | (offsets.abs() > _REACH), 2 * _REACH + 1)
