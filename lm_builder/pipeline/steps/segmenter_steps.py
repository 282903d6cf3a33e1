"""The steps that train a segmenter, mark its morphs, and score it against gold morphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import RESERVED
from corpora.support.files import read_json, write_json
from corpora.tokens import TokenText
from lm_builder.models.open_vocabulary import WordUnits
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from segmentation.gold.scores import evaluate_segmenter
from segmentation.graphemes import Graphemes
from segmentation.segmenter import SegmenterSettings, TrainingWords
from segmentation.trained import TrainedSegmenter
from segmentation.units.marking import Marking
from segmentation.units.tokenizer import Tokenizer

_BYTES_PER_WORD_TYPE = 1_500
_SAMPLE_SENTENCES = 4
_SAMPLE_WORDS = 8
_OOV_WORDS_LISTED = 30


@dataclass(frozen=True, eq=False)
class SegmenterStep(Step):
    """Trains a segmenter and cuts every word type of the corpus, once for all markings."""

    corpus: CorpusStep
    settings: SegmenterSettings
    kind = "segmenter"

    def inputs(self) -> Any:
        return self.settings

    def upstream(self) -> Sequence[Step]:
        return [self.corpus]

    def expected_bytes(self) -> int:
        word_types: int = self.corpus.summary()["train"]["word_types"]
        return super().expected_bytes() + _BYTES_PER_WORD_TYPE * word_types

    def compute(self, folder: Path) -> None:
        train, normalizer = self.corpus.splits().train, self.corpus.settings.normalizer
        graphemes = Graphemes(normalizer.base_language, self.corpus.settings.letters)
        words = TrainingWords(
            train.type_counts(), graphemes, normalizer, train, self.corpus.seed, self.checkpoints
        )
        segmenter, cuts = TrainedSegmenter.train(self.settings, words)
        cuts += segmenter.cuts(train.vocabulary[len(RESERVED) + len(cuts) :])
        segmenter.save(folder / "segmenter")
        np.save(folder / "cuts.npy", np.array([cut for word in cuts for cut in word], np.int16))
        np.save(folder / "cuts_per_word.npy", np.array([len(word) for word in cuts], np.int16))

    @property
    def segmenter_folder(self) -> Path:
        """The cached segmenter."""
        return self.folder / "segmenter"

    def cuts(self) -> list[tuple[int, ...]]:
        """The cuts of each word of the corpus's vocabulary, after the reserved ones."""
        flat = iter(np.load(self.folder / "cuts.npy").tolist())
        return [tuple(islice(flat, n)) for n in np.load(self.folder / "cuts_per_word.npy").tolist()]


@dataclass(frozen=True, eq=False)
class UnitsStep(Step):
    """Marks each word type, once for all models."""

    segmenter: SegmenterStep
    marking: Marking
    kind = "units"

    def inputs(self) -> Any:
        return self.marking

    def upstream(self) -> Sequence[Step]:
        return [self.segmenter]

    def compute(self, folder: Path) -> None:
        splits = self.segmenter.corpus.splits()
        tokenizer = self.tokenizer()
        segmenter = tokenizer.segmenter
        table = tokenizer.table(splits.train.vocabulary, tokenizer.units, self.segmenter.cuts())
        table.save(folder, "table")
        units = WordUnits(table, self.marking)
        morphs = segmenter.inventory.morphs if segmenter.inventory else set()
        oov = units.oov_counts(splits.test)
        known_characters = set("".join(morphs))
        summary = {
            "units": len(tokenizer.units),
            "morphs": len(morphs),
            "training_units": int(splits.train.counts() @ table.lengths),
            "whole_words": segmenter.keeps_words_whole,
            "samples": [tokenizer.segment(" ".join(words)) for words in _samples(splits.dev)],
            "commonest_oov": oov.most_common(_OOV_WORDS_LISTED),
            "unseen_characters": sorted(set("".join(oov.keys() - RESERVED)) - known_characters),
        }
        write_json(folder / "units.json", summary)

    def tokenizer(self) -> Tokenizer:
        """The cached segmenter under this marking."""
        return Tokenizer(TrainedSegmenter.load(self.segmenter.segmenter_folder), self.marking)

    def word_units(self) -> WordUnits:
        """The units of each word of the corpus's vocabulary."""
        return WordUnits(TokenText.load(self.folder, "table"), self.marking)

    def summary(self) -> dict[str, Any]:
        """Sizes, sample sentences and OOV words."""
        return dict(read_json(self.folder / "units.json"))


def _samples(text: TokenText) -> list[list[str]]:
    """A few sentences of readable length, spread over the text."""
    distance = np.abs(text.lengths - _SAMPLE_WORDS)
    nearest = np.argsort(distance, kind="stable")[: max(_SAMPLE_SENTENCES, np.sum(distance <= 2))]
    chosen = np.sort(nearest)[:: max(1, len(nearest) // _SAMPLE_SENTENCES)][:_SAMPLE_SENTENCES]
    return [words[: 3 * _SAMPLE_WORDS] for words in text.select(chosen)]


@dataclass(frozen=True, eq=False)
class GoldStep(Step):
    """Scores a segmenter against gold morphs."""

    segmenter: SegmenterStep
    gold: Path
    kind = "gold"

    def inputs(self) -> Any:
        return self.gold

    def upstream(self) -> Sequence[Step]:
        return [self.segmenter]

    def compute(self, folder: Path) -> None:
        segmenter = TrainedSegmenter.load(self.segmenter.segmenter_folder)
        write_json(folder / "gold.json", evaluate_segmenter(segmenter, self.gold).boundary_f1)

    def boundary_f1(self) -> float:
        """The cached score."""
        return float(read_json(self.folder / "gold.json"))
