"""What the methods that learn from gold morphs share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from corpora.support.errors import InputError
from corpora.support.settings import InputFile
from segmentation.gold.reader import GoldAnalysis, GoldWord, read_gold
from segmentation.gold.scores import score_cuts
from segmentation.segmenter import BoundedSettings, Segmenter, TrainingWords

MAX_LABELS = 250
"""A labeller's work grows with the square of this number."""
OTHER_LABEL = "?"


@dataclass(frozen=True)
class Examples:
    """The gold that a method learns from."""

    train: list[tuple[str, GoldAnalysis]]
    """Each distinct analysis of each word, once."""
    dev: list[GoldWord]
    """Only words that are not in `train`; empty without a dev file."""

    def label_set(self) -> list[str]:
        """The commonest labels, and one for all others. Empty if the gold has none."""
        counts = Counter(label for _, analysis in self.train for label in analysis.labels or ())
        commonest = [label for label, _ in counts.most_common(MAX_LABELS)]
        return list(dict.fromkeys([OTHER_LABEL, *commonest])) if commonest else []

    def boundary_error(self, segmenter: Segmenter) -> float:
        """One minus the boundary F1 on dev."""
        words = list(dict.fromkeys(row.word for row in self.dev))
        cuts = dict(zip(words, segmenter.cuts(words), strict=True))
        return 1 - score_cuts(self.dev, cuts).boundary_f1


class SupervisedSettings(BoundedSettings):
    """A method that learns from annotated words."""

    input_key: ClassVar[str | None] = "annotations"

    annotations: InputFile
    """The gold file to learn from."""
    dev: InputFile | None = None
    """A gold file for tuning. Its words that are also in `annotations` are left out."""

    def examples(self, words: TrainingWords) -> Examples:
        """Read both files."""
        rows = read_gold(self.annotations, words.normalizer)
        train = list(dict.fromkeys((row.word, each) for row in rows for each in row.analyses))
        if self.dev is None:
            return Examples(train, [])
        seen = {row.word for row in rows}
        dev = [row for row in read_gold(self.dev, words.normalizer) if row.word not in seen]
        if not dev:
            raise InputError(
                "all its words are in `annotations`; give other words, or leave `dev` out", self.dev
            )
        return Examples(train, dev)


class BoundarySettings(SupervisedSettings):
    """A method that tags each grapheme with its place in a morph."""

    labels: bool = True
    """Also learn to label the morphs, if the gold has labels."""
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.4
    """Cut where a boundary is more probable than this. A higher value gives longer morphs."""


def known_labels(labels: Sequence[str], label_ids: dict[str, int]) -> list[int]:
    """The ids of labels; a rare one counts as `OTHER_LABEL`, which is first."""
    return [label_ids.get(label, 0) for label in labels]
