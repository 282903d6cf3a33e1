"""The BiLSTM encoder, and the encoder-decoder that puts an LSTM on it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpora.support.training.recurrent import Float32Lstm
from segmentation.networks.network import EditNetwork, Encoded, State, Steps
from segmentation.networks.settings import EncoderDecoderSettings, EncoderSettings
from segmentation.networks.symbols import INPUT_WIDTH, PADDING, SymbolReader


class BilstmEncoder(SymbolReader):
    """Gives a vector of `output_width` for each position. Padding never affects the others."""

    def __init__(self, symbols: int, settings: EncoderSettings):
        super().__init__(symbols, settings)
        self.output_width = 2 * settings.width
        widths = [INPUT_WIDTH] + [self.output_width] * (settings.layers - 1)
        # Two one-way LSTMs are several times faster on a CPU than one over packed sequences.
        self.forwards, self.backwards = (
            nn.ModuleList(Float32Lstm(width, settings.width, batch_first=True) for width in widths)
            for _ in range(2)
        )

    def forward(self, ids: Tensor) -> Tensor:
        """Encode padded rows of `SymbolTable.encode`."""
        lengths = (ids != PADDING).sum(1, keepdim=True)
        positions = torch.arange(ids.shape[1], device=ids.device)
        rows = torch.arange(len(ids), device=ids.device)[:, None]
        mirrored = torch.where(positions < lengths, lengths - 1 - positions, positions)
        mirror = (rows * ids.shape[1] + mirrored).flatten()
        states = self.embed(ids)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            from_right = _reordered(backwards(_reordered(states, mirror))[0], mirror)
            states = torch.cat([forwards(states)[0], from_right], 2)
            states = functional.dropout(states, self._settings.dropout, self.training)
        return states


class BilstmEditNetwork(EditNetwork):
    """Hard monotonic attention: the decoder sees the source only at its own position."""

    def __init__(self, symbols: int, actions: int, settings: EncoderDecoderSettings):
        encoder, width = BilstmEncoder(symbols, settings), settings.decoder_width
        super().__init__(encoder, encoder.output_width, width, actions)
        self.decoder = Float32Lstm(width, width, settings.decoder_layers, batch_first=True)
        self.output = nn.Linear(2 * width, actions)

    def _logits(
        self, inputs: Tensor, encoded: Encoded, steps: Steps, state: State
    ) -> tuple[Tensor, State]:
        by_layer = tuple(part.transpose(0, 1).contiguous() for part in state)
        outputs, by_layer = self.decoder(inputs, by_layer or None)
        logits = self.output(torch.cat([outputs, inputs.relu()], 2))
        return logits, tuple(part.transpose(0, 1) for part in by_layer)


def _reordered(states: Tensor, order: Tensor) -> Tensor:
    return states.flatten(0, 1).index_select(0, order).view(states.shape)
