"""The steps that train a segmenter, mark its morphs, and score it against gold morphs."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import RESERVED
from corpora.support.cores.shards import Shard, Sharded, finish
from corpora.support.files import read_json, write_json
from corpora.support.memory.limit import check_memory
from corpora.tokens import TokenText
from lm_builder.models.open_vocabulary import WordUnits
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from segmentation.gold.scores import evaluate_segmenter
from segmentation.graphemes import Graphemes
from segmentation.methods.word import WordSettings
from segmentation.segmenter import BoundedSettings, Segmenter, SegmenterSettings, TrainingWords
from segmentation.trained import TrainedSegmenter
from segmentation.units.marking import Marking
from segmentation.units.tokenizer import Tokenizer
from segmentation.word_types import WordTypes

_SHARD_WORDS = 1 << 19
_BLOCK_BYTES, _BYTES_A_WORD_OF_A_BLOCK = 120 << 20, 1000
"""What the work on one block of words takes."""
_BYTES_A_WORD_TYPE = 24
_BYTES_A_STORED_BYTE = 13
"""What a segmenter takes as Python objects, for each byte of its lists of morphs."""
_BYTES_A_PLANNED_MORPH = 600
"""The same, guessed before it is trained."""
_SAMPLE_SENTENCES = 4
_SAMPLE_WORDS = 8
_OOV_WORDS_LISTED = 30


@dataclass(frozen=True, eq=False)
class SharedStep(Step):
    """Trains the segmenter that the sizes of a sweep start from. It cuts no words."""

    corpus: CorpusStep
    settings: SegmenterSettings
    kind = "shared"

    def inputs(self) -> Any:
        return self.settings

    def upstream(self) -> Sequence[Step]:
        return [self.corpus]

    def check_early(self) -> None:
        self.settings.check_training(_word_types(self.corpus))

    def expected_bytes(self) -> int:
        return self.settings.training_bytes(_word_types(self.corpus))

    def compute(self, folder: Path) -> None:
        words = _training_words(self.corpus, self.settings, self.checkpoints)
        TrainedSegmenter.learn(self.settings, words).save(folder / "segmenter")

    def segmenter(self) -> Segmenter:
        """The cached method."""
        return TrainedSegmenter.load(self.folder / "segmenter").segmenter


@dataclass(frozen=True, eq=False)
class SegmenterStep(Step):
    """Trains a segmenter and cuts every word type of the corpus, once for all markings."""

    corpus: CorpusStep
    settings: SegmenterSettings
    kind = "segmenter"
    version = 2

    def inputs(self) -> Any:
        return self.settings

    def upstream(self) -> Sequence[Step]:
        return [self._unbounded or self._shared or self.corpus]

    def check_early(self) -> None:
        if not (self._unbounded or self._method_folder.is_dir()):
            self.settings.check_training(_word_types(self.corpus))

    def shards(self) -> Sharded[list[Path]]:
        """One trains the method, and the others cut the words. Gives the folders of these."""
        if self._unbounded:
            return []
        training_bytes = self.settings.training_bytes(_word_types(self.corpus))
        yield [Shard(self._method_folder.parent, self._train, training_bytes)]
        if isinstance(self.settings, WordSettings):
            return []
        words = len(self.corpus.splits().train.vocabulary)
        cutting = [
            Shard(
                self.checkpoints / f"cuts-{first // _SHARD_WORDS}",
                partial(self._cut, first),
                self._working_bytes(self._method_folder),
            )
            for first in range(0, words, _SHARD_WORDS)
        ]
        yield cutting
        return [shard.folder for shard in cutting]

    def expected_bytes(self) -> int:
        return self._bytes_beside(self._method_folder)

    def compute(self, folder: Path) -> None:
        for number, shard in enumerate(finish(self.shards())):
            shutil.copytree(shard / "cuts", folder / "cuts" / str(number))
        shutil.copytree(self._method_folder, folder / "segmenter")
        if isinstance(self.settings, WordSettings):
            return
        check_memory(self.expected_bytes(), f"counting the morphs of {self.label}")
        blocks = self.cut_blocks() if self._unbounded else _read_blocks(folder)
        counts = self.corpus.splits().train.counts()[len(RESERVED) :]
        method = replace(TrainedSegmenter.load(self._method_folder), settings=self.settings)
        method.with_morphs_of(blocks, counts).save_beside_method(folder / "segmenter")

    @property
    def segmenter_folder(self) -> Path:
        """The cached segmenter."""
        return self.folder / "segmenter"

    def cut_blocks(self) -> Iterator[TokenText]:
        """The placed morphs of each word of the corpus's vocabulary, after the reserved ones."""
        return _read_blocks((self._unbounded or self).folder)

    def marking_bytes(self) -> int:
        """The memory that it takes to mark all words."""
        return self._bytes_beside(self.segmenter_folder)

    @cached_property
    def _unbounded(self) -> "SegmenterStep | None":
        """The step that trains and cuts for every `vocab_size`, if the method ignores that."""
        if not (isinstance(self.settings, BoundedSettings) and self.settings.vocab_size):
            return None
        settings = self.settings.model_copy(update={"vocab_size": None})
        return replace(self, label=settings.type, settings=settings)

    @cached_property
    def _shared(self) -> SharedStep | None:
        start = self.settings.starts_from()
        return SharedStep(self.cache, start.type, self.corpus, start) if start else None

    @property
    def _method_folder(self) -> Path:
        if self._unbounded:
            return self._unbounded.segmenter_folder
        return self.checkpoints / "method" / "segmenter"

    def _working_bytes(self, segmenter: Path) -> int:
        if segmenter.is_dir():
            lists = (path for path in segmenter.rglob("*") if path.suffix in (".json", ".tsv"))
            loaded = _BYTES_A_STORED_BYTE * sum(path.stat().st_size for path in lists)
        else:
            morphs = getattr(self.settings, "vocab_size", None) or 0
            loaded = _BYTES_A_PLANNED_MORPH * min(morphs, _word_types(self.corpus))
        return max(self._block_bytes, self.settings.fixed_bytes()) + loaded

    @property
    def _block_bytes(self) -> int:
        return min(_BLOCK_BYTES, _BYTES_A_WORD_OF_A_BLOCK * _word_types(self.corpus))

    def _bytes_beside(self, segmenter: Path) -> int:
        return self._working_bytes(segmenter) + _BYTES_A_WORD_TYPE * _word_types(self.corpus)

    def _train(self, folder: Path) -> None:
        words = _training_words(self.corpus, self.settings, self.checkpoints)
        words = replace(words, start=self._shared.segmenter() if self._shared else None)
        TrainedSegmenter.learn(self.settings, words).save(folder / "segmenter")

    def _cut(self, first: int, folder: Path) -> None:
        method = TrainedSegmenter.load(self._method_folder)
        words = self.corpus.splits().train.vocabulary
        blocks = method.cut_blocks(words, max(first, len(RESERVED)), first + _SHARD_WORDS)
        for number, block in enumerate(blocks):
            (folder / "cuts" / str(number)).mkdir(parents=True)
            block.save(folder / "cuts" / str(number), "morphs")


def _word_types(corpus: CorpusStep) -> int:
    return int(corpus.summary()["train"]["word_types"])


def _training_words(
    corpus: CorpusStep, settings: SegmenterSettings, checkpoints: Path
) -> TrainingWords:
    train, normalizer = corpus.splits().train, corpus.settings.normalizer
    graphemes = Graphemes(normalizer.base_language, corpus.settings.letters)
    counts, text = settings.words_to_learn(WordTypes.of_text(train), train)
    return TrainingWords(counts, graphemes, normalizer, text, corpus.seed, checkpoints)


def _read_blocks(folder: Path) -> Iterator[TokenText]:
    blocks = sorted(folder.glob("cuts/*/*"), key=lambda at: (int(at.parent.name), int(at.name)))
    return (TokenText.load(block, "morphs") for block in blocks)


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

    def expected_bytes(self) -> int:
        return self.segmenter.marking_bytes()

    def check_early(self) -> None:
        check_memory(self.expected_bytes(), f"marking the words for {self.label}")

    def compute(self, folder: Path) -> None:
        self.check_early()
        splits = self.segmenter.corpus.splits()
        tokenizer = self.tokenizer()
        segmenter = tokenizer.segmenter
        vocabulary, cut_blocks = splits.train.vocabulary, self.segmenter.cut_blocks()
        table = tokenizer.table(vocabulary, tokenizer.units, cut_blocks)
        table.save(folder, "table")
        test, test_units = WordUnits(table, self.marking).for_text(splits.test)
        oov = test_units.oov_counts(test)
        morphs = segmenter.inventory.morphs if segmenter.inventory else set()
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
