"""Training, running and storing the BiLSTM-CRF."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, count, islice
from pathlib import Path

import numpy as np
import torch

from corpora.support.stored import Stored
from corpora.support.training.batches import Indices, length_batches, padded
from corpora.support.training.devices import choose_device, device_of, seeded
from corpora.support.training.loop import Task, fit
from corpora.support.training.settings import running_device
from corpora.support.training.weights import load_weights, save_weights
from corpora.tokens import lengths_of
from segmentation.gold.reader import GoldAnalysis
from segmentation.graphemes import Graphemes
from segmentation.methods.supervised.annotated import known_labels
from segmentation.methods.supervised.bilstm_crf.network import NO_TAG, BilstmCrfNetwork
from segmentation.methods.supervised.bilstm_crf.settings import BilstmCrfSettings
from segmentation.methods.supervised.tagging import cuts_where, position_tags, start_probabilities
from segmentation.networks.settings import EncoderSettings
from segmentation.networks.symbols import PADDING, SymbolTable
from segmentation.segmenter import Cuts, Segmenter, TrainingWords

_DESCRIPTION, _WEIGHTS = "bilstm-crf.json", "bilstm-crf.safetensors"
_BATCH_TOKENS = 8192


class _Description(Stored):
    encoder: EncoderSettings
    symbols: list[str]
    labels: list[str]

    def network(self) -> BilstmCrfNetwork:
        return BilstmCrfNetwork(len(SymbolTable(self.symbols)), len(self.labels), self.encoder)


class BilstmCrfSegmenter(Segmenter):
    """Cuts where a boundary is probable. A morph gets the label that its graphemes agree on."""

    def __init__(
        self,
        description: _Description,
        network: BilstmCrfNetwork,
        graphemes: Graphemes,
        threshold: float,
    ):
        self._description, self._network = description, network
        self._graphemes, self._threshold = graphemes, threshold
        self._table = SymbolTable(description.symbols)

    @classmethod
    def train(cls, settings: BilstmCrfSettings, words: TrainingWords) -> "BilstmCrfSegmenter":
        """Learn from the annotations. With a dev file, the epoch with the best F1 is kept."""
        examples = settings.examples(words)
        split = [words.graphemes.split(word) for word, _ in examples.train]
        lengths = list(map(len, split))
        table = SymbolTable.of(split)
        description = _Description(
            encoder=EncoderSettings.sized(settings, sum(lengths)),
            symbols=table.symbols,
            labels=examples.label_set() if settings.labels else [],
        )
        label_ids = dict(zip(description.labels, count()))
        rows = [
            (
                table.encode(units),
                position_tags(units, each.cuts),
                _labels_of(units, each, label_ids),
            )
            for units, (_, each) in zip(split, examples.train, strict=True)
        ]
        with seeded(words.seed):
            network = description.network()
        segmenter = cls(description, network, words.graphemes, settings.threshold)

        def loss(batch: Indices) -> torch.Tensor:
            ids, tags, labels = zip(*(rows[example] for example in batch), strict=True)
            device = device_of(network)
            return network.loss(
                padded(ids, PADDING, device),
                padded(tags, NO_TAG, device),
                padded(labels, NO_TAG, device) if label_ids else None,
            )

        dev_score = (lambda: examples.boundary_error(segmenter)) if examples.dev else None
        task = Task("the BiLSTM-CRF", lengths, loss, dev_score, "dev error")
        fit(network, task, description.encoder, words.seed, words.checkpoints)
        return segmenter

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        return self._tag(words, with_labels=False)[0]

    def labels(self, words: Sequence[str]) -> list[list[str]] | None:
        return self._tag(words, with_labels=True)[1] if self._description.labels else None

    @torch.inference_mode()
    def _tag(self, words: Sequence[str], with_labels: bool) -> tuple[list[Cuts], list[list[str]]]:
        cuts: list[Cuts] = [()] * len(words)
        labels: list[list[str]] = [[] for _ in words]
        transitions = self._network.transitions.detach().cpu().numpy()
        for batch in length_batches(lengths_of(words), _BATCH_TOKENS):
            split = [self._graphemes.split(words[number]) for number in batch]
            ids = padded(list(map(self._table.encode, split)), PADDING, device_of(self._network))
            present = ids[:, 2:] != PADDING
            tag_scores, label_scores = (part[present].cpu().numpy() for part in self._network(ids))
            probabilities = start_probabilities(tag_scores, transitions, list(map(len, split)))
            starts = probabilities > self._threshold
            for number, word_cuts in zip(batch, cuts_where(split, starts), strict=True):
                cuts[number] = word_cuts
            if with_labels:
                starts[present.nonzero()[:, 1].cpu().numpy() == 0] = True
                best = np.add.reduceat(label_scores, np.flatnonzero(starts)).argmax(1)
                names = (self._description.labels[label] for label in best)
                for number in batch:
                    labels[number] = list(islice(names, len(cuts[number]) + 1))
        return cuts, labels

    def save(self, folder: Path) -> None:
        self._description.write(folder / _DESCRIPTION)
        save_weights(self._network, folder / _WEIGHTS)

    @classmethod
    def load(
        cls, settings: BilstmCrfSettings, folder: Path, graphemes: Graphemes
    ) -> "BilstmCrfSegmenter":
        """Read what `save` wrote."""
        description = _Description.read(folder / _DESCRIPTION)
        network = load_weights(description.network, folder / _WEIGHTS)
        network.to(choose_device(running_device(settings)))
        return cls(description, network, graphemes, settings.threshold)


def _labels_of(
    graphemes: list[str], analysis: GoldAnalysis, label_ids: dict[str, int]
) -> list[int]:
    """The label of the morph in which each grapheme starts."""
    if analysis.labels is None:
        return [NO_TAG] * len(graphemes)
    ids = known_labels(analysis.labels, label_ids)
    starts = accumulate(map(len, graphemes[:-1]), initial=0)
    return [ids[bisect_right(analysis.cuts, start)] for start in starts]
