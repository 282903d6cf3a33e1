"""The settings of `bilstm-crf`."""

from pathlib import Path
from typing import Literal

from segmentation.graphemes import Graphemes
from segmentation.methods.supervised.annotated import BoundarySettings
from segmentation.networks.settings import EncoderSettings
from segmentation.segmenter import Segmenter, TrainingWords


class BilstmCrfSettings(BoundarySettings, EncoderSettings):
    """A BiLSTM over graphemes and their n-grams, under a conditional random field."""

    type: Literal["bilstm-crf"] = "bilstm-crf"

    def train(self, words: TrainingWords) -> Segmenter:
        from segmentation.methods.supervised.bilstm_crf.segmenter import BilstmCrfSegmenter

        return BilstmCrfSegmenter.train(self, words)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.methods.supervised.bilstm_crf.segmenter import BilstmCrfSegmenter

        return BilstmCrfSegmenter.load(self, folder, graphemes)
