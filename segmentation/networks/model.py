"""Training, running and storing the encoder-decoder."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field

from corpora.support.progress import progress
from corpora.support.stored import Stored
from corpora.support.training.batches import FILLING, Indices, length_batches, padded
from corpora.support.training.devices import choose_device, device_of, seeded
from corpora.support.training.loop import PaddedLoss, Task, fit
from corpora.support.training.settings import Device
from corpora.support.training.weights import load_weights, save_weights
from segmentation.networks.bilstm import BilstmEditNetwork
from segmentation.networks.edits import FIRST_INSERTION, apply_edits, edits_between
from segmentation.networks.network import EditNetwork
from segmentation.networks.search import beam_search
from segmentation.networks.settings import EncoderDecoderSettings
from segmentation.networks.symbols import PADDING, SymbolTable
from segmentation.networks.transformer import TransformerEditNetwork

Pair = tuple[Sequence[str], Sequence[str]]
"""Input symbols and output symbols. A string is a sequence of its characters."""

_DESCRIPTION, _WEIGHTS = "encoder-decoder.json", "encoder-decoder.safetensors"
_SEARCH_TOKENS = 8192


class Rewrite(NamedTuple):
    """One output."""

    symbols: tuple[str, ...]
    log_probability: float
    """Natural."""


class _Description(Stored):
    settings: EncoderDecoderSettings
    symbols: list[str]
    inserted: list[str]
    spare_insertions: int = Field(ge=0, le=10_000)

    def network(self) -> EditNetwork:
        actions = FIRST_INSERTION + len(self.inserted)
        kind = BilstmEditNetwork if self.settings.network == "bilstm" else TransformerEditNetwork
        return kind(len(SymbolTable(self.symbols)), actions, self.settings)


class EncoderDecoder:
    """Rewrites a sequence from left to right, copying what stays, unknown symbols included."""

    def __init__(self, description: _Description, network: EditNetwork):
        self._description, self._network = description, network
        self._table = SymbolTable(description.symbols)

    @classmethod
    def train(
        cls,
        pairs: Sequence[Pair],
        settings: EncoderDecoderSettings,
        dev_error: Callable[["EncoderDecoder"], float] | None = None,
        seed: int = 0,
        checkpoints: Path | None = None,
    ) -> "EncoderDecoder":
        """Learn from at least one pair. The epoch with the lowest `dev_error` is kept."""
        table = SymbolTable.of(source for source, _ in pairs)
        insertions = defaultdict[str, int](count(FIRST_INSERTION).__next__)
        sources = [table.encode(source) for source, _ in pairs]
        actions = [edits_between(source, target, insertions) for source, target in pairs]
        lengths = list(map(len, actions))
        description = _Description(
            settings=EncoderDecoderSettings.sized(settings, sum(lengths)),
            symbols=table.symbols,
            inserted=list(insertions),
            spare_insertions=max(sum(edit >= FIRST_INSERTION for edit in row) for row in actions),
        )
        with seeded(seed):
            network = description.network()
        model = cls(description, network)

        def batch(examples: Indices) -> Indices:
            rows = [part[example] for part in (sources, actions) for example in examples]
            return padded(rows, FILLING, torch.device("cpu")).view(2, len(examples), -1).numpy()

        loss = PaddedLoss(batch, network.loss, network)
        dev_score = None if dev_error is None else lambda: dev_error(model)
        task = Task("the encoder-decoder", lengths, loss, dev_score, "dev error")
        fit(network, task, description.settings, seed, checkpoints)
        return model

    @torch.inference_mode()
    def search(
        self, sources: Sequence[Sequence[str]], beam: int = 1, margin: float = math.inf
    ) -> list[list[Rewrite]]:
        """From 1 to `beam` distinct outputs for each source, the likeliest first.

        Outputs that fall `margin` behind the best in log probability are dropped, which saves
        most of the work.
        """
        found: list[list[Rewrite]] = [[] for _ in sources]
        lengths = np.array([len(source) + 2 for source in sources], np.int64)
        with progress("Decoding", len(sources)) as bar:
            for batch in length_batches(lengths, _SEARCH_TOKENS):
                encoded = [self._table.encode(sources[number]) for number in batch]
                actions, scores = beam_search(
                    self._network,
                    padded(encoded, PADDING, device_of(self._network)),
                    beam,
                    margin,
                    self._description.spare_insertions,
                )
                for number, rows, totals in zip(
                    batch, actions.cpu().numpy(), scores.tolist(), strict=True
                ):
                    found[number] = self._hypotheses(sources[number], rows, totals)
                bar.advance(len(batch))
        return found

    def _hypotheses(
        self, source: Sequence[str], actions: Indices, scores: list[float]
    ) -> list[Rewrite]:
        """Different actions may write the same output; their probabilities add up."""
        totals: dict[tuple[str, ...], float] = {}
        for row, score in zip(actions, scores, strict=True):
            if score > -math.inf:
                output = apply_edits(source, row.tolist(), self._description.inserted)
                if output in totals:
                    score = float(np.logaddexp(score, totals[output]))
                totals[output] = score
        return [Rewrite(*item) for item in sorted(totals.items(), key=lambda item: -item[1])]

    def save(self, folder: Path) -> None:
        """Write two files into an existing folder."""
        self._description.write(folder / _DESCRIPTION)
        save_weights(self._network, folder / _WEIGHTS)

    @classmethod
    def load(cls, folder: Path, device: Device = "auto") -> "EncoderDecoder":
        """Read what `save` wrote."""
        description = _Description.read(folder / _DESCRIPTION)
        network = load_weights(description.network, folder / _WEIGHTS)
        return cls(description, network.to(choose_device(device)))
