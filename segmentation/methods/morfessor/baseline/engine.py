"""What training starts from, and what the compiled and the reference trainer share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from corpora.support.progress import progress
from corpora.tokens import Mask, offsets_of
from segmentation.methods.morfessor.baseline.nodes import MAX_ATOMS
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.pieces import Counts
from segmentation.segmenter import Cuts

Spans = list[tuple[int, int]]
"""The morphs of one analysis, as slices of all the atoms of a batch."""

_CONVERGED_NATS_A_WORD = 0.005


@dataclass(frozen=True, eq=False)
class CountedWords:
    """The words to learn from."""

    batch: WordBatch
    counts: Counts
    """Dampened already."""
    forced: str = ""
    """Characters that are always morphs of their own."""
    annotations: Mapping[str, Iterable[Cuts]] = field(default_factory=dict)
    """The right analyses of some of the words."""

    def part_starts(self) -> Mask:
        """The cuts that every analysis has."""
        return bounded(self.batch, self.batch.forced_starts(self.forced))

    def annotated_spans(self) -> list[list[Spans]]:
        """The analyses of each annotated word, with forced cuts and without any inside an atom."""
        batch, part_starts = self.batch, self.part_starts()
        atoms_before = offsets_of(batch.atom_starts.view(np.int8))

        def spans(number: int, cuts: Cuts) -> Spans:
            first, last = batch.offsets[number : number + 2]
            starts = part_starts[first:last].copy()
            starts[list(cuts)] = True
            places = np.flatnonzero(starts & batch.atom_starts[first:last]) + first
            return list(pairwise(atoms_before[[*places, last]].tolist()))

        return [
            [spans(number, cuts) for cuts in self.annotations[word]]
            for number, word in enumerate(batch.words)
            if word in self.annotations
        ]


def bounded(batch: WordBatch, starts: Mask) -> Mask:
    """Cut further any piece of more than `MAX_ATOMS` atoms."""
    bounds = np.append(np.flatnonzero(starts), len(starts))
    starts = starts.copy()
    for piece in np.flatnonzero(np.diff(bounds) > MAX_ATOMS):
        first, last = bounds[piece : piece + 2]
        starts[first + np.flatnonzero(batch.atom_starts[first:last])[::MAX_ATOMS]] = True
    return starts


class Engine(ABC):
    """Morfessor Baseline in training. Words start whole."""

    def __init__(self, words: CountedWords, seed: int, annotation_weight: float):
        self.words = words
        self.corpus_weight = 1.0
        self._annotation_weight = annotation_weight

    @property
    def annotation_weight(self) -> float:
        """The factor of the annotations' cost: at a setting of 1 they weigh as the corpus does."""
        balance = int(self.words.counts.sum()) / len(self.words.annotations)
        return self._annotation_weight * self.corpus_weight * balance

    @abstractmethod
    def run_epoch(self) -> float:
        """Choose the split of each word and of its halves anew, and give the cost after it."""

    @abstractmethod
    def morph_count(self) -> int:
        """The size of the lexicon."""

    @abstractmethod
    def morph_starts(self) -> Mask:
        """The present segmentation of the words."""

    def converge(self) -> None:
        """Train until an epoch gains little; that is never the first."""
        cost, before = math.inf, math.inf
        threshold = _CONVERGED_NATS_A_WORD * int(self.words.counts.sum())
        with progress("Training Morfessor") as bar:
            while math.isinf(before) or before - cost > threshold:
                before, cost = cost, self.run_epoch()
                bar.advance(status=f"{self.morph_count():,} morphs")
