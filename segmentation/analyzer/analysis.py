"""One analysis of a word: what every stage of the analyzer gives."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from segmentation.segmenter import Cuts, morphs_at

Stage = Literal["rules", "neural", "guesser", "morfessor"]
STAGES: tuple[Stage, ...] = ("rules", "neural", "guesser", "morfessor")
"""In the order of the chain."""

TAG = re.compile(r"(<[^<>]+>)")
BOUNDARY = "^"
"""Shows a cut in tables, and by default marks one in a transducer."""


def lemma_of(reading: str) -> str:
    """The text before the first tag."""
    return TAG.split(reading, maxsplit=1)[0]


def tags_of(reading: str) -> tuple[str, ...]:
    """The tags, without their brackets."""
    return tuple(tag[1:-1] for tag in TAG.findall(reading))


def shared_length(first: str, second: str) -> int:
    """How many characters two strings begin with alike."""
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)


def inner_cuts(offsets: Iterable[int], form: str) -> Cuts:
    """These offsets in order, without repeats and without the two ends of the form."""
    return tuple(sorted({*offsets} - {0, len(form)}))


class Analysis(NamedTuple):
    """A form with one of its readings, and its cuts under that reading."""

    form: str
    reading: str
    """Lemma and tags as Apertium writes them: `xevi<n><sg><loc><f>`. Morfessor gives none."""
    cuts: Cuts = ()
    stage: Stage = "rules"
    weight: float = 0.0
    """Lower is better: the grammar's weight, or a model's negative log probability."""

    @property
    def lemma(self) -> str:
        """The dictionary form."""
        return lemma_of(self.reading)

    @property
    def tags(self) -> tuple[str, ...]:
        """The tags, without their brackets."""
        return tags_of(self.reading)

    @property
    def morphs(self) -> list[str]:
        """The surface morphs, which join to the form."""
        return morphs_at(self.form, self.cuts)


AnalysedSentence = list[tuple[str, list[Analysis]]]
"""Each form with its analyses, the best first."""
