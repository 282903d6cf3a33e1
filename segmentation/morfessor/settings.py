"""The settings of the `morfessor` segmenter."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat

from segmentation.graphemes import Graphemes
from segmentation.segmenter import Segmenter, SegmenterSettings, TrainingWords


class MorfessorSettings(SegmenterSettings):
    """Morfessor Baseline: the morphs that describe the training words most briefly."""

    type: Literal["morfessor"] = "morfessor"
    corpus_weight: PositiveFloat | None = None
    """Higher gives more and longer morphs."""

    def train(self, words: TrainingWords) -> Segmenter:
        import numpy as np

        from segmentation.morfessor.baseline import Baseline
        from segmentation.morfessor.batch import WordBatch
        from segmentation.morfessor.lexicon import Lexicon
        from segmentation.morfessor.segmenter import MorfessorSegmenter

        batch = WordBatch.of(list(words.counts), words.graphemes)
        counts = np.ones(len(words.counts), np.int64)
        model = Baseline(batch, counts, batch.forced_starts("-"), words.seed)
        model.totals["corpus_weight"] = self.corpus_weight or 1
        cost = np.inf
        while True:
            model.run_epoch()
            before, cost = cost, model.cost()
            if before - cost <= 0.005 * len(counts):
                break
        lexicon = Lexicon(batch.count_pieces(model.morph_starts(), counts), len(counts))
        return MorfessorSegmenter(lexicon, words.graphemes)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.morfessor.segmenter import MorfessorSegmenter

        return MorfessorSegmenter.load(folder, graphemes)
