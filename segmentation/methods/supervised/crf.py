"""Supervised surface segmentation: one CRF cuts a word, and a second one labels its morphs."""

from collections.abc import Sequence
from itertools import count, islice
from pathlib import Path
from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from corpora.support.errors import InputError
from corpora.support.progress import progress
from corpora.support.stored import Stored
from segmentation.graphemes import Graphemes
from segmentation.methods.supervised.annotated import BoundarySettings, Examples, known_labels
from segmentation.methods.supervised.crf_features import grapheme_features, morph_features
from segmentation.methods.supervised.linear_chain import LinearChain
from segmentation.methods.supervised.tagging import (
    TAGS,
    best_tags,
    cuts_where,
    position_tags,
    start_probabilities,
)
from segmentation.segmenter import Cuts, Segmenter, TrainingWords, morphs_at

_MODEL_FILE = "crf.json"
_LABEL_EPOCHS = 8
_WORDS_TO_CUT, _WORDS_TO_LABEL = 4096, 128


class _Model(Stored):
    cutter: LinearChain
    labeller: LinearChain | None
    labels: list[str]


class CrfSegmenter(Segmenter):
    """Cuts where the CRF finds a boundary probable."""

    def __init__(self, model: _Model, graphemes: Graphemes, threshold: float):
        self._model, self._graphemes, self._threshold = model, graphemes, threshold

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        cutter, cuts = self._model.cutter, []
        for start in range(0, len(words), _WORDS_TO_CUT):
            split = list(map(self._graphemes.split, words[start : start + _WORDS_TO_CUT]))
            lengths = list(map(len, split))
            scores = cutter.scores(grapheme_features(split), sum(lengths))
            probabilities = start_probabilities(scores, cutter.transition_scores, lengths)
            cuts += cuts_where(split, probabilities > self._threshold)
        return cuts

    def labels(self, words: Sequence[str]) -> list[list[str]] | None:
        labeller, labels = self._model.labeller, []
        if labeller is None:
            return None
        morphs = list(map(morphs_at, words, self.cuts(words)))
        for start in range(0, len(words), _WORDS_TO_LABEL):
            batch = morphs[start : start + _WORDS_TO_LABEL]
            lengths = list(map(len, batch))
            scores = labeller.scores(morph_features(batch), sum(lengths))
            tags = best_tags(scores, labeller.transition_scores, lengths)
            names = (self._model.labels[tag] for tag in tags)
            labels += [list(islice(names, length)) for length in lengths]
        return labels

    def save(self, folder: Path) -> None:
        self._model.write(folder / _MODEL_FILE)


class CrfSettings(BoundarySettings):
    """A conditional random field over character n-grams, vowels and case."""

    type: Literal["crf"] = "crf"
    l1: NonNegativeFloat = 0.05
    """The penalty on the weights' sizes. It removes most features, and keeps the model small."""
    l2: NonNegativeFloat = 0.1
    """The penalty on squared weights. With `dev`, a tenth and ten times it are also tried."""
    iterations: PositiveInt = 80
    """The most steps of L-BFGS."""

    def train(self, words: TrainingWords) -> CrfSegmenter:
        examples = self.examples(words)
        labels = examples.label_set() if self.labels else []
        penalties = [self.l2 * factor for factor in ((1, 10, 0.1) if examples.dev else (1,))]
        candidates = []
        with progress("Training the CRF", len(penalties)) as bar:
            labeller = _train_labeller(examples, labels) if labels else None
            for l2 in penalties:
                cutter = self._train_cutter(examples, words.graphemes, l2)
                model = _Model(cutter=cutter, labeller=labeller, labels=labels)
                candidates.append(CrfSegmenter(model, words.graphemes, self.threshold))
                bar.advance()
        return min(candidates, key=examples.boundary_error) if examples.dev else candidates[0]

    def _train_cutter(self, examples: Examples, graphemes: Graphemes, l2: float) -> LinearChain:
        distinct = dict.fromkeys((word, analysis.cuts) for word, analysis in examples.train)
        split = [graphemes.split(word) for word, _ in distinct]
        tags = [
            position_tags(units, cuts) for units, (_, cuts) in zip(split, distinct, strict=True)
        ]
        parameters = {"c1": self.l1, "c2": l2, "max_iterations": self.iterations}
        return LinearChain.train(grapheme_features(split), tags, len(TAGS), "lbfgs", parameters)

    def load(self, folder: Path, graphemes: Graphemes) -> CrfSegmenter:
        model = _Model.read(folder / _MODEL_FILE)
        labels = len(model.labeller.transitions) if model.labeller else 0
        if len(model.cutter.transitions) != len(TAGS) or labels != len(model.labels):
            raise InputError("its tags and weights differ; train again", folder / _MODEL_FILE)
        return CrfSegmenter(model, graphemes, self.threshold)


def _train_labeller(examples: Examples, labels: list[str]) -> LinearChain:
    label_ids = dict(zip(labels, count()))
    labelled = [(word, each.cuts, each.labels) for word, each in examples.train if each.labels]
    return LinearChain.train(
        morph_features([morphs_at(word, cuts) for word, cuts, _ in labelled]),
        [known_labels(names, label_ids) for _, _, names in labelled],
        len(labels),
        # With hundreds of labels, L-BFGS takes minutes where the perceptron takes seconds.
        "ap",
        {"max_iterations": _LABEL_EPOCHS},
    )
