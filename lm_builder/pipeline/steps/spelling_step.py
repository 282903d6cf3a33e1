"""The step that trains the spelling model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.support.memory.limit import check_memory
from lm_builder.models.spelling_model import SPELLED_WORD_TYPES, train_spelling
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from segmentation.word_types import WordTypes

_BYTES_A_SPELLED_WORD = 500
_BYTES_A_WORD_TYPE = 16


@dataclass(frozen=True, eq=False)
class SpellingStep(Step):
    """Trains the one spelling model that all rows share."""

    corpus: CorpusStep
    kind = "spelling"

    def inputs(self) -> Any:
        return None

    def upstream(self) -> Sequence[Step]:
        return [self.corpus]

    def expected_bytes(self) -> int:
        types: int = self.corpus.summary()["train"]["word_types"]
        spelled = min(types, SPELLED_WORD_TYPES)
        return max(_BYTES_A_SPELLED_WORD * spelled, _BYTES_A_WORD_TYPE * types)

    def check_early(self) -> None:
        check_memory(self.expected_bytes(), "training the spelling model")

    def compute(self, folder: Path) -> None:
        self.check_early()
        words = WordTypes.of_text(self.corpus.splits().train).sample(SPELLED_WORD_TYPES)
        train_spelling(words, folder)
