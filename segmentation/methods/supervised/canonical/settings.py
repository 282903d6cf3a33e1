"""The settings of `seq2seq`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat

from segmentation.graphemes import Graphemes
from segmentation.methods.supervised.annotated import SupervisedSettings
from segmentation.networks.settings import EncoderDecoderSettings
from segmentation.segmenter import Segmenter, TrainingWords


class Seq2seqSettings(SupervisedSettings, EncoderDecoderSettings):
    """An encoder-decoder that rewrites `attainability` as `attain able ity`."""

    type: Literal["seq2seq"] = "seq2seq"
    beam: Annotated[int, Field(ge=1, le=64)] = 5
    """The analyses of a word that the search keeps."""
    novelty_penalty: NonNegativeFloat = 1.5
    """Taken off an analysis's log probability for each morpheme, and each pair of neighbours,
    that the annotations lack."""

    def train(self, words: TrainingWords) -> Segmenter:
        from segmentation.methods.supervised.canonical.segmenter import CanonicalSegmenter

        return CanonicalSegmenter.train(self, words)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.methods.supervised.canonical.segmenter import CanonicalSegmenter

        return CanonicalSegmenter.load(self, folder, graphemes)
