"""A trained Morfessor model as a segmenter, and its files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from corpora.support.files import write_text
from corpora.support.stored import Stored
from corpora.tokens import Mask
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.categories import LABELS
from segmentation.methods.morfessor.lexicon import MorphLexicon
from segmentation.methods.morfessor.viterbi import FORBIDDEN
from segmentation.segmenter import Cuts, Segmenter

_LEXICON_FILE = "morfessor.json"
_SEGMENTATION_FILE = "segmentation.txt"
_Cost = Annotated[float, Field(ge=0, le=FORBIDDEN)]


class _StoredLexicon(Stored):
    morphs: list[str]
    emissions: list[list[_Cost]]
    """By state, then by morph."""
    transitions: list[list[_Cost]]
    fixed: dict[str, Cuts]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        states = len(self.emissions)
        if (
            states not in (1, len(LABELS))
            or any(len(costs) != len(self.morphs) for costs in self.emissions)
            or [len(costs) for costs in self.transitions] != [states + 1] * (states + 1)
        ):
            raise ValueError("the costs do not match the morphs")
        if not all(self.morphs) or not all(
            start < end
            for word, cuts in self.fixed.items()
            for start, end in pairwise((0, *cuts, len(word)))
        ):
            raise ValueError("a morph is empty")
        return self


@dataclass(frozen=True, eq=False)
class MorfessorSegmenter(Segmenter):
    """Cuts every word, seen in training or not, by Viterbi search."""

    lexicon: MorphLexicon
    graphemes: Graphemes | None
    """`None` where a cut may fall between any two characters."""
    segmentation: bytes | None
    """The training words in Morfessor's text format, for other tools."""

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        batch = WordBatch.of(words, self.graphemes)
        return batch.cuts(self.lexicon.analyze(batch).starts)

    def cut_mask(self, words: Sequence[str]) -> Mask:
        batch = WordBatch.of(words, self.graphemes)
        return self.lexicon.analyze(batch).starts & ~batch.word_starts()

    def listed_words(self) -> list[str]:
        return [word for word, cuts in self.lexicon.fixed.items() if not cuts]

    def labels(self, words: Sequence[str]) -> list[list[str]] | None:
        if self.lexicon.emissions.shape[1] != len(LABELS):
            return None
        batch = WordBatch.of(words, self.graphemes)
        starts, states = self.lexicon.analyze(batch)
        labels = [LABELS[state] for state in states.tolist()]
        return [labels[first:last] for first, last in pairwise(batch.piece_offsets(starts))]

    def save(self, folder: Path) -> None:
        stored = _StoredLexicon(
            morphs=list(self.lexicon.morphs),
            emissions=self.lexicon.emissions.T.tolist(),
            transitions=self.lexicon.transitions.tolist(),
            fixed=dict(self.lexicon.fixed),
        )
        # Indenting would take three times as long.
        write_text(folder / _LEXICON_FILE, json.dumps(stored.as_dict(), ensure_ascii=False))
        if self.segmentation is not None:
            (folder / _SEGMENTATION_FILE).write_bytes(self.segmentation)

    @classmethod
    def load(cls, folder: Path, graphemes: Graphemes | None) -> "MorfessorSegmenter":
        """Read what `save` wrote. Cutting does not need the segmentation file."""
        stored, listing = _StoredLexicon.read(folder / _LEXICON_FILE), folder / _SEGMENTATION_FILE
        emissions = np.array(stored.emissions).T.copy()
        lexicon = MorphLexicon(stored.morphs, emissions, np.array(stored.transitions), stored.fixed)
        return cls(lexicon, graphemes, listing.read_bytes() if listing.is_file() else None)
