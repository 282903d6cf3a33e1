"""The settings of `entropy`."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat

from corpora.support.training.settings import TrainingSettings
from segmentation.graphemes import Graphemes
from segmentation.networks.settings import Width
from segmentation.segmenter import BoundedSettings, Segmenter, TrainingWords


class EntropySettings(BoundedSettings, TrainingSettings):
    """Two character LSTMs read each word, from the left and from the right."""

    type: Literal["entropy"] = "entropy"
    rule: Literal["spread", "threshold"] = "spread"
    """`spread` cuts where the sum of the two entropies passes the word's own mean by `threshold`
    standard deviations. `threshold` cuts where it passes `threshold` bits."""
    threshold: float | None = None
    """A higher value gives longer morphs. Unset, it is 0 for `spread`, and otherwise the mean
    over the training words."""
    width: Width = 64
    """The size of each LSTM's state."""
    learning_rate: PositiveFloat = 0.01
    """The peak rate. It rises from zero during the warm-up, then falls in a line to zero."""

    def train(self, words: TrainingWords) -> Segmenter:
        from segmentation.methods.entropy.segmenter import EntropySegmenter

        return EntropySegmenter.train(self, words)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.methods.entropy.segmenter import EntropySegmenter

        return EntropySegmenter.load(self, folder, graphemes)
