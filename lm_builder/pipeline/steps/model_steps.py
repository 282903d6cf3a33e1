"""The steps that train the spelling model and a language model, and measure them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from corpora.reserved import RESERVED
from corpora.support.files import digest_of, read_json, write_json
from corpora.support.training.ranks import rank
from corpora.tokens import Floats, TokenText
from lm_builder.models.folder import ModelFolder, SourceFile, write_model_folder
from lm_builder.models.language_model import LanguageModel, ModelSettings, TrainingUnits
from lm_builder.models.open_vocabulary import OpenVocabulary, TokenScores, score_words
from lm_builder.models.spelling_model import SpellingModel, train_spelling
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.recipe.corpus_settings import CorpusSettings
from lm_builder.pipeline.recipe.target_settings import TargetSettings
from lm_builder.pipeline.steps.corpus_step import CorpusStep, Splits
from lm_builder.pipeline.steps.segmenter_steps import UnitsStep

if TYPE_CHECKING:
    from lm_builder.pipeline.decoder_file import Sized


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
    target: TargetSettings | None
    kind = "model"
    version = 3

    def inputs(self) -> Any:
        return [self.settings, self.target]

    def upstream(self) -> Sequence[Step]:
        return [self.units, self.spelling, *self.parts.values()]

    def expected_bytes(self) -> int:
        tables = self.settings.table_bytes(self.units.summary()["training_units"])
        return super().expected_bytes() + min(tables, self.memory or tables)

    @property
    def on_every_rank(self) -> bool:
        return self.settings.distributed

    def compute(self, folder: Path) -> None:
        corpus = self.spelling.corpus
        splits = corpus.splits()
        training = self.training_units(splits)
        sized = self._train(training)
        if sized is None:
            return
        model = sized.model
        open_vocabulary = self.open_vocabulary(model, splits, training.dev)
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
        size = {key: getattr(sized, key) for key in ("lm_bytes", "quantize") if getattr(sized, key)}
        texts = {"dev": splits.dev, "test": splits.test}
        measures = self.measure(folder, model, open_vocabulary, texts)
        write_json(folder / "measures.json", model.summary() | size | measures)

    def training_units(self, splits: Splits) -> TrainingUnits:
        """The text as the model sees it."""
        encode = self.units.word_units().as_modelled
        return TrainingUnits(
            train=encode(splits.train),
            dev=encode(splits.dev),
            marking=self.units.marking,
            dev_words=len(splits.dev.ids),
            sources={name: encode(text) for name, text in splits.sources.items()},
            seed=self.spelling.corpus.seed,
            memory=self.memory,
            checkpoints=self.checkpoints,
            source_weights=splits.source_weights,
        )

    def open_vocabulary(
        self, model: LanguageModel, splits: Splits, dev: TokenText
    ) -> OpenVocabulary:
        """What prices the words that the units cannot spell."""
        spelling = SpellingModel(self.spelling.folder)
        if self.units.summary()["whole_words"]:
            known = compress(splits.train.vocabulary, ~self.units.word_units().oov)
            spelling = spelling.excluding([word for word in known if word not in RESERVED])
        return OpenVocabulary.fit(TokenScores.by(model, dev), spelling)

    def measure(
        self,
        folder: Path,
        model: LanguageModel,
        open_vocabulary: OpenVocabulary,
        texts: Mapping[str, TokenText],
    ) -> dict[str, Any]:
        """Save each text's sentence scores, and give its measures."""
        units = self.units.word_units()
        normalizer = self.spelling.corpus.settings.normalizer.with_own_rules()
        measures = {}
        for part, words in texts.items():
            scores = score_words(words, units, model, open_vocabulary, normalizer)
            measures[part] = scores.measures().as_dict()
            scores = scores.without_gaps()
            np.save(folder / f"{part}.npy", [scores.log10_probability, scores.words + 1])
        return measures

    def _train(self, training: TrainingUnits) -> "Sized | None":
        """Only the first rank gets the model."""
        from lm_builder.pipeline.decoder_file import DecoderFile

        parts = {
            name: ModelFolder.open(step.model_folder).language_model()
            for name, step in self.parts.items()
        }

        def train(max_ngrams: int) -> Any:
            counted = self.settings.model_copy(update={"max_ngrams": max_ngrams, "max_bytes": None})
            return counted.train(training, parts)

        file = DecoderFile(self.target, cache(self.units.tokenizer))
        if max_bytes := getattr(self.settings, "max_bytes", None):
            return file.within(max_bytes, train, len(training.train.vocabulary))
        model = self.settings.train(training, parts)
        return None if rank() else file.whole(model)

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
        else SourceFile(role=role, name=text.address, sha256=text.sha256)
        for role, texts in (("train", train), ("dev", corpus.dev), ("test", corpus.test))
        for text in texts or ()
    ]
