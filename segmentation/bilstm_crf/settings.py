"""The settings of `bilstm-crf`."""

from pathlib import Path
from typing import Literal

from segmentation.encoder_decoder.settings import EncoderSettings
from segmentation.graphemes import Graphemes
from segmentation.segmenter import Segmenter, TrainingWords
from segmentation.supervised import BoundarySettings


class BilstmCrfSettings(BoundarySettings, EncoderSettings):
    """A BiLSTM over graphemes and their n-grams, under a conditional random field."""

    type: Literal["bilstm-crf"] = "bilstm-crf"

    def train(self, words: TrainingWords) -> Segmenter:
        from segmentation.bilstm_crf.segmenter import BilstmCrfSegmenter

        return BilstmCrfSegmenter.train(self, words)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.bilstm_crf.segmenter import BilstmCrfSegmenter

        return BilstmCrfSegmenter.load(self, folder, graphemes)
