"""A trained Morfessor model as a segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpora.files import read_versioned_json, write_json
from segmentation.graphemes import Graphemes
from segmentation.morfessor.batch import WordBatch
from segmentation.morfessor.lexicon import Lexicon
from segmentation.segmenter import Cuts, Segmenter


@dataclass(frozen=True, eq=False)
class MorfessorSegmenter(Segmenter):
    lexicon: Lexicon
    graphemes: Graphemes | None

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        batch = WordBatch.of(words, self.graphemes)
        return batch.cuts(self.lexicon.analyze(batch).starts)

    def save(self, folder: Path) -> None:
        stored = {"format_version": 1, "words": self.lexicon.words, "morphs": self.lexicon.counts}
        write_json(folder / "morfessor.json", stored)

    @classmethod
    def load(cls, folder: Path, graphemes: Graphemes | None) -> "MorfessorSegmenter":
        stored = read_versioned_json(folder / "morfessor.json", 1)
        return cls(Lexicon(stored["morphs"], stored["words"]), graphemes)
