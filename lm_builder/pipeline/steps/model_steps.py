"""The step that trains a language model and measures it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from corpora.reserved import RESERVED
from corpora.splits import consecutive, sample_of
from corpora.support.cores.shards import Shard, Sharded
from corpora.support.files import read_json, write_json
from corpora.support.training.ranks import rank
from corpora.tokens import Floats, TokenText
from lm_builder.evaluation.measures import SentenceScores
from lm_builder.models.folder import ModelFolder, SourceFile, write_model_folder
from lm_builder.models.language_model import LanguageModel, ModelSettings, TrainingUnits
from lm_builder.models.open_vocabulary import OpenVocabulary, TokenScores, scored_blocks
from lm_builder.models.spelling_model import SpellingModel
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.recipe.target_settings import TargetSettings
from lm_builder.pipeline.steps.corpus_step import Splits
from lm_builder.pipeline.steps.segmenter_steps import UnitsStep
from lm_builder.pipeline.steps.spelling_step import SpellingStep
from segmentation.methods.char import CharSettings

if TYPE_CHECKING:
    from lm_builder.pipeline.decoder_file import Sized

LONG_TEXT_UNITS = 1 << 23
"""A shorter text is not worth sharing out."""
_TUNING_UNITS = 1 << 20
"""Of a longer dev text, training sees a sample. All of it is measured."""


@dataclass(frozen=True, eq=False)
class ModelStep(Step):
    """Trains one model, writes its folder, and scores dev and test."""

    units: UnitsStep
    spelling: SpellingStep
    settings: ModelSettings
    parts: Mapping[str, "ModelStep"]
    target: TargetSettings | None
    kind = "model"
    version = 3

    def inputs(self) -> Any:
        return [self.settings, self.target]

    def upstream(self) -> Sequence[Step]:
        return [self.units, self.spelling, *self.parts.values()]

    def check_early(self) -> None:
        if isinstance(self.units.segmenter.settings, CharSettings):
            return  # Letters form too few n-grams to tell their number from that of the words.
        words = self.units.segmenter.corpus.summary()["train"]["words"]
        self._as_first_trained(len(RESERVED)).check_early(words)

    def shards(self) -> Sharded[None]:
        summary = self.units.summary()
        if summary["training_units"] > LONG_TEXT_UNITS:
            yield [self._encoding]
            training = self.training_units(self.units.segmenter.corpus.splits())
            yield from self._as_first_trained(summary["units"]).shards(training)

    def expected_bytes(self) -> int:
        summary = self.units.summary()
        settings = self._as_first_trained(summary["units"])
        tables = settings.table_bytes(summary["training_units"], summary["units"])
        return super().expected_bytes() + tables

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
            [SourceFile(**file) for file in corpus.source_files()],
        )
        size = {key: getattr(sized, key) for key in ("lm_bytes", "quantize") if getattr(sized, key)}
        texts = {"dev": splits.dev, "test": splits.test}
        measures = self.measure(folder, model, open_vocabulary, texts)
        write_json(folder / "measures.json", model.summary() | size | measures)

    def training_units(self, splits: Splits) -> TrainingUnits:
        """The text as the model sees it."""
        units = self.units.word_units()
        if self._encoding.is_done:
            train = TokenText.load(self._encoding.folder, "units")
        else:
            train = units.as_modelled(splits.train)
        dev, dev_units = units.for_text(splits.dev)
        dev = sample_of(dev, dev_units.words_in(_TUNING_UNITS, dev))
        sources = consecutive(train, [len(text) for text in splits.sources.values()])
        return TrainingUnits(
            train=train,
            dev=dev_units.as_modelled(dev).in_vocabulary(train.vocabulary),
            marking=self.units.marking,
            dev_words=len(dev.ids),
            sources=dict(zip(splits.sources, sources, strict=True)),
            seed=self.spelling.corpus.seed,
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
        all_units = self.units.word_units()
        normalizer = self.spelling.corpus.settings.normalizer.with_own_rules()
        measures = {}
        for part, words in texts.items():
            blocks = scored_blocks(*all_units.for_text(words), model, open_vocabulary, normalizer)
            scores = SentenceScores.concatenate(scores for _, scores in blocks)
            measures[part] = scores.measures().as_dict()
            scores = scores.without_gaps()
            np.save(folder / f"{part}.npy", [scores.log10_probability, scores.words + 1])
        return measures

    @property
    def _encoding(self) -> Shard:
        """A long text is written as units, for the shards that read it."""
        return Shard(self.checkpoints / "text", self._encode, self.units.expected_bytes())

    def _encode(self, folder: Path) -> None:
        words = self.units.segmenter.corpus.splits().train
        self.units.word_units().as_modelled(words).save(folder, "units")

    def _with_budget(self, max_ngrams: int) -> ModelSettings:
        max_ngrams = min(max_ngrams, getattr(self.settings, "max_ngrams", None) or max_ngrams)
        return self.settings.model_copy(update={"max_ngrams": max_ngrams, "max_bytes": None})

    def _as_first_trained(self, units: int) -> ModelSettings:
        """The settings, with a size in bytes as the number of n-grams that is tried first."""
        if not (max_bytes := getattr(self.settings, "max_bytes", None)):
            return self.settings
        from lm_builder.pipeline.decoder_file import first_budget

        return self._with_budget(first_budget(max_bytes, self.target, units))

    def _train(self, training: TrainingUnits) -> "Sized | None":
        """Only the first rank gets the model."""
        from lm_builder.pipeline.decoder_file import DecoderFile

        parts = {
            name: ModelFolder.open(step.model_folder).language_model()
            for name, step in self.parts.items()
        }

        def train(max_ngrams: int) -> Any:
            return self._with_budget(max_ngrams).train(training, parts)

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
