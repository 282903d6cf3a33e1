"""Whole words as units: the baseline that subword models are measured against."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import PositiveInt

from corpora.support.files import read_strings, write_json
from segmentation.graphemes import Graphemes
from segmentation.segmenter import Cuts, Segmenter, SegmenterSettings, TrainingWords


class WordSegmenter(Segmenter):
    """Never cuts; a word outside its list is OOV."""

    def __init__(self, words: Sequence[str]):
        self.words = words

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        return [()] * len(words)

    def save(self, folder: Path) -> None:
        write_json(folder / "words.json", self.words)


class WordSettings(SegmenterSettings):
    """Whole words."""

    bytes_a_word_type: ClassVar[int] = 680
    """Later steps hold each word as a unit, so this is what they take."""
    type: Literal["word"] = "word"
    vocab_size: PositiveInt | None = None
    """Keep only this many of the commonest words."""

    def learned_types(self, word_types: int) -> int:
        return max(
            super().learned_types(word_types), min(self.vocab_size or word_types, word_types)
        )

    def train(self, words: TrainingWords) -> Segmenter:
        ranked = sorted(sorted(words.counts), key=words.counts.__getitem__, reverse=True)
        return WordSegmenter(ranked[: self.vocab_size])

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        return WordSegmenter(read_strings(folder / "words.json"))
