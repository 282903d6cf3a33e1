"""One unit for each grapheme: the strongest segmentation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from corpora.tokens import lengths_of, offsets_of
from segmentation.graphemes import Graphemes
from segmentation.segmenter import Cuts, Segmenter, SegmenterSettings, TrainingWords


class CharSegmenter(Segmenter):
    """Cuts wherever a cut is allowed."""

    def __init__(self, graphemes: Graphemes):
        self._graphemes = graphemes

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        return [self._graphemes.boundaries(word) for word in words]

    def cut_mask(self, words: Sequence[str]) -> NDArray[np.bool_]:
        mask = np.append(self._graphemes.starts(words), False)
        mask[offsets_of(lengths_of(words))] = False
        return mask[:-1]

    def save(self, folder: Path) -> None:
        """Nothing is learned."""


class CharSettings(SegmenterSettings):
    """Graphemes, so Hungarian `sz` is one unit."""

    type: Literal["char"] = "char"

    def train(self, words: TrainingWords) -> Segmenter:
        return CharSegmenter(words.graphemes)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        return CharSegmenter(graphemes)
