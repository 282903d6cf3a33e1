"""Cutting words at the peaks of entropy."""

from collections.abc import Sequence
from itertools import accumulate, compress
from pathlib import Path

import numpy as np

from corpora.support.stored import Stored
from corpora.support.training.devices import choose_device, seeded
from corpora.support.training.loop import Task, fit
from corpora.support.training.settings import running_device
from corpora.support.training.weights import load_weights, save_weights
from corpora.tokens import Floats
from segmentation.graphemes import Graphemes
from segmentation.methods.entropy.models import CharacterModels
from segmentation.methods.entropy.settings import EntropySettings
from segmentation.networks.symbols import SymbolTable
from segmentation.segmenter import Cuts, Segmenter, TrainingWords

_DESCRIPTION, _WEIGHTS = "entropy.json", "entropy.safetensors"
_TRAINING_TOKENS = 2_000_000
"""About so many graphemes are read in all. Peaks are sharp only once the models know the words."""
_WORDS_FOR_THE_MEAN = 10_000


class _Description(Stored):
    symbols: list[str]
    mean_bits: float


class EntropySegmenter(Segmenter):
    """A letter is easy to guess from inside its own morph, and hard from across a boundary."""

    def __init__(
        self,
        description: _Description,
        models: CharacterModels,
        graphemes: Graphemes,
        settings: EntropySettings,
    ):
        self._description, self._models = description, models
        self._graphemes, self._settings = graphemes, settings
        self._table = SymbolTable(description.symbols)

    @classmethod
    def train(cls, settings: EntropySettings, words: TrainingWords) -> "EntropySegmenter":
        """Learn from the word types, each counted once."""
        split = list(map(words.graphemes.split, words.counts))
        table = SymbolTable.of(split)
        rows = list(map(table.encode, split))
        lengths = list(map(len, rows))
        sized = settings.with_defaults(
            epochs=min(40, max(3, round(_TRAINING_TOKENS / sum(lengths)))),
            batch_tokens=min(2048, max(256, round(2.5 * sum(lengths) ** 0.5))),
        )
        with seeded(words.seed):
            models = CharacterModels(len(table), settings.width)
        task = Task(
            "the character models", lengths, lambda batch: models.loss([rows[row] for row in batch])
        )
        fit(models, task, sized, words.seed, words.checkpoints)
        bits = np.concatenate(models.entropies(rows[:: 1 + len(rows) // _WORDS_FOR_THE_MEAN]))
        description = _Description(symbols=table.symbols, mean_bits=bits.sum() / max(1, len(bits)))
        return cls(description, models, words.graphemes, settings)

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        split = list(map(self._graphemes.split, words))
        entropies = self._models.entropies(list(map(self._table.encode, split)))
        return [
            tuple(compress(accumulate(map(len, graphemes)), self._peaks(bits))) if len(bits) else ()
            for graphemes, bits in zip(split, entropies, strict=True)
        ]

    def _peaks(self, bits: Floats) -> list[bool]:
        threshold = self._settings.threshold
        if self._settings.rule == "spread":
            threshold = float(bits.mean() + (threshold * bits.std() if threshold else 0))
        elif threshold is None:
            threshold = self._description.mean_bits
        return [value > threshold for value in bits.tolist()]

    def save(self, folder: Path) -> None:
        self._description.write(folder / _DESCRIPTION)
        save_weights(self._models, folder / _WEIGHTS)

    @classmethod
    def load(
        cls, settings: EntropySettings, folder: Path, graphemes: Graphemes
    ) -> "EntropySegmenter":
        """Read what `save` wrote."""
        description = _Description.read(folder / _DESCRIPTION)
        symbols = len(SymbolTable(description.symbols))
        models = load_weights(lambda: CharacterModels(symbols, settings.width), folder / _WEIGHTS)
        models.to(choose_device(running_device(settings)))
        return cls(description, models, graphemes, settings)
