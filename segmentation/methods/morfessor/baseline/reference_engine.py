"""The `morfessor` package as the trainer."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import morfessor
import numpy as np

from corpora.inspection.characters import code_points
from corpora.support.progress import progress
from corpora.tokens import Mask, offsets_of
from segmentation.methods.morfessor.baseline.engine import CountedWords, Engine, bounded

_FIRST_STAND_IN = 0x10000


class ReferenceEngine(Engine):
    """The package sees one stand-in character for each atom."""

    def __init__(self, words: CountedWords, seed: int, annotation_weight: float = 1):
        super().__init__(words, seed, annotation_weight)
        batch = words.batch
        stand_ins = batch.number_atoms() + _FIRST_STAND_IN
        text = "".join(map(chr, stand_ins.tolist()))
        forced = stand_ins[np.isin(batch.codes[batch.atom_starts], code_points(words.forced))]
        # The package recurses once for each cut, so a very long word goes in as several.
        starts = bounded(batch, batch.word_starts())
        bounds = [*np.flatnonzero(starts[batch.atom_starts]).tolist(), len(text)]
        self._compounds = [text[start:end] for start, end in pairwise(bounds)]
        self._model = morfessor.BaselineModel(forcesplit_list=set(map(chr, forced.tolist())))
        counts = batch.per_piece(starts, words.counts).tolist()
        self._model.load_data(zip(counts, self._compounds, strict=True))
        self._annotations = {
            text[word[0][0][0] : word[0][-1][1]]: [
                [text[start:end] for start, end in analysis] for analysis in word
            ]
            for word in words.annotated_spans()
        }
        self._random_state = random.Random(seed).getstate()

    def run_epoch(self) -> float:
        with self._training():
            return float(self._model.train_batch(max_epochs=1)[1])

    def converge(self) -> None:
        with self._training(), progress("Training Morfessor with the reference package"):
            self._model.train_batch()

    def morph_count(self) -> int:
        return int(self._model.types)

    def morph_starts(self) -> Mask:
        lengths = [len(morph) for word in self._compounds for morph in self._model.segment(word)]
        by_atom = np.zeros(sum(lengths), np.bool_)
        by_atom[offsets_of(lengths)[:-1]] = True
        return self.words.batch.by_character(by_atom) | self.words.part_starts()

    @contextmanager
    def _training(self) -> Iterator[None]:
        """Set the weights, and lend the package the global state that it draws on."""
        self._model.set_corpus_weight_updater(self.corpus_weight)
        if self._annotations:
            self._model.set_annotations(self._annotations, self.annotation_weight)
        outer_state, shows_bar = random.getstate(), morfessor.utils.show_progress_bar
        random.setstate(self._random_state)
        morfessor.utils.show_progress_bar = False
        try:
            yield
        finally:
            self._random_state = random.getstate()
            random.setstate(outer_state)
            morfessor.utils.show_progress_bar = shows_bar
