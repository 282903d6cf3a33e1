"""The settings of the `fitted` segmenter."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import PositiveInt

from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.settings import MorfessorSettings
from segmentation.segmenter import Segmenter, SegmenterSettings, TrainingWords


class FittedSettings(SegmenterSettings):
    """Morfessor's morphs, with each word cut as a trigram model of its morphs finds likeliest."""

    algorithm_version: ClassVar[int] = 3
    bytes_a_word_type: ClassVar[int] = 950

    type: Literal["fitted"] = "fitted"
    vocab_size: PositiveInt = 2000
    """At most this many unmarked morphs, single characters included."""
    dampening: Literal["ones", "log", "none"] = "none"
    """How a word counts while Morfessor chooses the morphs."""

    def train(self, words: TrainingWords) -> Segmenter:
        from segmentation.methods.fitted.segmenter import FittedSegmenter

        first = MorfessorSettings(vocab_size=self.vocab_size, dampening=self.dampening).train(words)
        cuts = first.cut_mask(list(words.counts))
        return FittedSegmenter.fit(words.counts, cuts, words.graphemes)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.methods.fitted.segmenter import FittedSegmenter

        return FittedSegmenter.load(folder, graphemes)
