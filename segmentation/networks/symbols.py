"""The numbers of symbols, and vectors for them and the n-grams that start or end at each."""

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
INPUT_WIDTH = _SYMBOL_WIDTH + 2 * _NGRAM_WIDTH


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


class SymbolReader(nn.Module):
    """The first layer of every encoder."""

    def __init__(self, symbols: int, settings: EncoderSettings):
        super().__init__()
        self._settings = settings
        self.symbols = nn.Embedding(symbols, _SYMBOL_WIDTH)
        # A row is one vector for the n-gram's first position and one for its last.
        self.ngrams = nn.Embedding(settings.ngram_buckets or 1, 2 * _NGRAM_WIDTH)
        nn.init.zeros_(self.ngrams.weight)

    def embed(self, ids: Tensor) -> Tensor:
        """A vector of `INPUT_WIDTH` for each position in padded rows of `SymbolTable.encode`."""
        return torch.cat([self.symbols(ids), *self._ngram_vectors(ids)], 2)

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
