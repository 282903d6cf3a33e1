"""The encoder: a BiLSTM over symbols and the n-grams that start or end at each of them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from segmentation.networks.settings import EncoderSettings

PADDING, _UNKNOWN, _START, _END = _SPECIAL = range(4)
_SYMBOL_WIDTH = 32
_NGRAM_WIDTH = 16
_NGRAM_LENGTHS = range(2, 7)
_HASH_MULTIPLIER, _HASH_MODULUS = 1_000_003, 2**31 - 1


class SymbolTable:
    """Numbers input symbols."""

    def __init__(self, symbols: Sequence[str]):
        self.symbols = list(symbols)
        self._ids = {symbol: number for number, symbol in enumerate(symbols, len(_SPECIAL))}

    @classmethod
    def of(cls, sequences: Iterable[Iterable[str]]) -> "SymbolTable":
        """The symbols seen twice. The others teach the network what an unknown symbol does."""
        counts = Counter(symbol for sequence in sequences for symbol in sequence)
        return cls(sorted(symbol for symbol, count in counts.items() if count > 1))

    def __len__(self) -> int:
        return len(_SPECIAL) + len(self.symbols)

    def encode(self, sequence: Iterable[str]) -> list[int]:
        """The ids of a sequence, between a start and an end mark."""
        return [_START, *[self._ids.get(symbol, _UNKNOWN) for symbol in sequence], _END]


class Encoder(nn.Module):
    """Gives a vector of `output_width` for each position. Padding never affects the others."""

    def __init__(self, symbols: int, settings: EncoderSettings):
        super().__init__()
        self.output_width = 2 * settings.width
        self._settings = settings
        self.symbols = nn.Embedding(symbols, _SYMBOL_WIDTH)
        # A row is one vector for the n-gram's first position and one for its last.
        self.ngrams = nn.Embedding(settings.ngram_buckets or 1, 2 * _NGRAM_WIDTH)
        nn.init.zeros_(self.ngrams.weight)
        widths = [_SYMBOL_WIDTH + 2 * _NGRAM_WIDTH] + [self.output_width] * (settings.layers - 1)
        # Two one-way LSTMs are several times faster on a CPU than one over packed sequences.
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(width, settings.width, batch_first=True) for width in widths)
            for _ in range(2)
        )

    def forward(self, ids: Tensor) -> Tensor:
        """Encode padded rows of `SymbolTable.encode`."""
        lengths = (ids != PADDING).sum(1, keepdim=True)
        positions = torch.arange(ids.shape[1], device=ids.device)
        rows = torch.arange(len(ids), device=ids.device)[:, None]
        mirrored = torch.where(positions < lengths, lengths - 1 - positions, positions)
        mirror = (rows * ids.shape[1] + mirrored).flatten()
        states = torch.cat([self.symbols(ids), *self._ngram_vectors(ids)], 2)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            from_right = _reordered(backwards(_reordered(states, mirror))[0], mirror)
            states = torch.cat([forwards(states)[0], from_right], 2)
            states = functional.dropout(states, self._settings.dropout, self.training)
        return states

    def _ngram_vectors(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        starting = ending = self.ngrams.weight.new_zeros(*ids.shape, _NGRAM_WIDTH)
        if not self._settings.ngram_buckets:
            return starting, ending
        hashes, buckets, inside = ids, [], []
        for length in _NGRAM_LENGTHS:
            last = functional.pad(ids, (0, length - 1), value=PADDING)[:, length - 1 :]
            hashes = (hashes * _HASH_MULTIPLIER + last) % _HASH_MODULUS
            buckets.append(hashes % self._settings.ngram_buckets)
            inside.append(last != PADDING)
        kept = functional.dropout(
            torch.stack(inside).float(), self._settings.ngram_dropout, self.training
        )
        # One look-up for all lengths, since each look-up makes a gradient as large as the table.
        firsts, lasts = (self.ngrams(torch.stack(buckets)) * kept[..., None]).chunk(2, 3)
        for length, vectors in zip(_NGRAM_LENGTHS, lasts, strict=True):
            ending = ending + vectors.roll(length - 1, 1)
        return firsts.sum(0), ending


def _reordered(states: Tensor, order: Tensor) -> Tensor:
    return states.flatten(0, 1).index_select(0, order).view(states.shape)
