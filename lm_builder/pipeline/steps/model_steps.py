"""The steps that train the spelling model and a language model, and measure them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import RESERVED
from corpora.support.files import digest_of, read_json, write_json
from corpora.support.training.ranks import rank
from corpora.tokens import Floats
from lm_builder.models.folder import ModelFolder, SourceFile, write_model_folder
from lm_builder.models.language_model import ModelSettings, TrainingUnits
from lm_builder.models.open_vocabulary import OpenVocabulary, TokenScores, score_words
from lm_builder.models.spelling_model import SpellingModel, train_spelling
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.recipe.corpus_settings import CorpusSettings
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.segmenter_steps import UnitsStep


@dataclass(frozen=True, eq=False)
class SpellingStep(Step):
    """Trains the one spelling model that all rows share."""

    corpus: CorpusStep
    kind = "spelling"

    def inputs(self) -> Any:
        return None

    def upstream(self) -> Sequence[Step]:
        return [self.corpus]

    def compute(self, folder: Path) -> None:
        train_spelling(self.corpus.splits().train.type_counts(), folder)


@dataclass(frozen=True, eq=False)
class ModelStep(Step):
    """Trains one model, writes its folder, and scores dev and test."""

    units: UnitsStep
    spelling: SpellingStep
    settings: ModelSettings
    parts: Mapping[str, "ModelStep"]
    memory: int | None
    kind = "model"

    def inputs(self) -> Any:
        return self.settings

    def upstream(self) -> Sequence[Step]:
        return [self.units, self.spelling, *self.parts.values()]

    def expected_bytes(self) -> int:
        tables = self.settings.table_bytes(self.units.summary()["training_units"])
        return super().expected_bytes() + min(tables, self.memory or tables)

    @property
    def on_every_rank(self) -> bool:
        return self.settings.distributed

    def compute(self, folder: Path) -> None:
        corpus, word_units = self.spelling.corpus, self.units.word_units()
        splits, encode = corpus.splits(), word_units.as_modelled
        training = TrainingUnits(
            train=encode(splits.train),
            dev=encode(splits.dev),
            marking=self.units.marking,
            dev_words=len(splits.dev.ids),
            sources={name: encode(text) for name, text in splits.sources.items()},
            seed=corpus.seed,
            memory=self.memory,
            checkpoints=self.checkpoints,
        )
        parts = {
            name: ModelFolder.open(step.model_folder).language_model()
            for name, step in self.parts.items()
        }
        model = self.settings.train(training, parts)
        if rank():
            return
        spelling = SpellingModel(self.spelling.folder)
        if self.units.summary()["whole_words"]:
            known = compress(splits.train.vocabulary, ~word_units.oov)
            spelling = spelling.excluding([word for word in known if word not in RESERVED])
        open_vocabulary = OpenVocabulary.fit(TokenScores.by(model, training.dev), spelling)
        (folder / "model").mkdir()
        write_model_folder(
            folder / "model",
            self.settings,
            model,
            self.units.marking,
            open_vocabulary,
            self.units.segmenter.segmenter_folder,
            _source_files(corpus.settings),
        )
        summary = model.summary()
        for part, words in (("dev", splits.dev), ("test", splits.test)):
            scores = score_words(
                words, word_units, model, open_vocabulary, corpus.settings.normalizer
            )
            summary[part] = scores.measures().as_dict()
            np.save(folder / f"{part}.npy", [scores.log10_probability, scores.words + 1])
        write_json(folder / "measures.json", summary)

    @property
    def model_folder(self) -> Path:
        """The cached model."""
        return self.folder / "model"

    def summary(self) -> dict[str, Any]:
        """The model's size, and its `dev` and `test` measures."""
        return dict(read_json(self.folder / "measures.json"))

    def sentence_scores(self, part: str = "test") -> Floats:
        """Two rows: each dev or test sentence's log10 probability, and its words with `</s>`."""
        scores: Floats = np.load(self.folder / f"{part}.npy")
        return scores


def _source_files(corpus: CorpusSettings) -> list[SourceFile]:
    train = [text for source in corpus.training_sources for text in source.train]
    return [
        SourceFile(role=role, name=text.name, sha256=digest_of(text))
        if isinstance(text, Path)
        else SourceFile(role=role, name=text.url, sha256=text.sha256)
        for role, texts in (("train", train), ("dev", corpus.dev), ("test", corpus.test))
        for text in texts or ()
    ]
