"""What a search varies, and the values that it tries."""

import math
from dataclasses import dataclass, replace
from typing import Any

from lm_builder.models.language_model import ModelSettings
from lm_builder.pipeline.names import label
from segmentation.segmenter import SegmenterSettings
from segmentation.units.marking import Marking

STRENGTHS: tuple[int, ...] = tuple(125 * 2**step for step in range(11))
"""The values of `vocab_size`."""
ORDERS = (2, 3, 4, 6, 8, 10, 12, 16, 20)

_MORPHS_A_ROOT_WORD = 2.5
_WORDS_AN_NGRAM_CAN_SERVE = 8


@dataclass(frozen=True)
class Point:
    """One segmenter, marking and model."""

    segmenter: SegmenterSettings
    marking: Marking
    model: ModelSettings

    @property
    def name(self) -> str:
        """The name of its row."""
        return f"{label(self.segmenter)}_{self.marking.style}_{label(self.model)}"

    @property
    def strength(self) -> int | None:
        """The segmenter's `vocab_size`, if it has one."""
        return getattr(self.segmenter, "vocab_size", None)

    @property
    def order(self) -> int | None:
        """The model's order, if it has one."""
        return getattr(self.model, "order", None)

    def with_segmenter(self, **settings: Any) -> "Point":
        """The same, with these settings of the segmenter changed."""
        return replace(self, segmenter=self.segmenter.model_copy(update=settings))

    def with_model(self, **settings: Any) -> "Point":
        """The same, with these settings of the model changed."""
        return replace(self, model=self.model.model_copy(update=settings))


def likely_strength(words: float, ngrams: float | None) -> int:
    """The place in `STRENGTHS` to start from. The best grows as the root of the text or budget."""
    useful = min(words, _WORDS_AN_NGRAM_CAN_SERVE * (ngrams or words))
    steps = math.log2(_MORPHS_A_ROOT_WORD * math.sqrt(useful) / STRENGTHS[0])
    return min(max(round(steps), 0), len(STRENGTHS) - 1)
