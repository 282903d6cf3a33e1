"""A language model with the tokenizer and the spelling model that let it score raw text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from corpora.corpus import check_has_words, normalize_blocks, normalize_lines, read_corpus
from corpora.normalize import Normalizer
from corpora.reading.formats.sentences import TextFormat, read_text
from corpora.reading.in_memory import PathOrLines, Source, as_source
from corpora.reading.lines import TextBlock, split_tokens
from corpora.reserved import SENTENCE_END, SENTENCE_START
from corpora.support.errors import InputError
from corpora.support.settings import parse_settings
from corpora.tokens import TokenText
from lm_builder.evaluation.marked_text import score_marked
from lm_builder.evaluation.measures import Measures, SentenceScores, measures_of
from lm_builder.models.folder import MODEL_FILE, ModelFolder
from lm_builder.models.language_model import LanguageModel
from lm_builder.models.open_vocabulary import BLOCK_UNITS, OpenVocabulary, WordUnits, scored_blocks
from segmentation.trained import TrainedSegmenter
from segmentation.units.marking import Marking
from segmentation.units.telling import are_too_many, check_marked_alike, settle_marking, stray_marks
from segmentation.units.tokenizer import Tokenizer

_ENOUGH_TYPES_TO_TELL = 100
_STRETCH_CHARACTERS, _STRETCH_LINES = 20_000_000, 100_000


@dataclass(frozen=True)
class Model:
    """What `load_model` gives. A bare ARPA file has no tokenizer and no spelling model."""

    language_model: LanguageModel
    marking: Marking
    tokenizer: Tokenizer | None = None
    """Without one, text is given as marked units."""
    open_vocabulary: OpenVocabulary | None = None
    """Without one, each unknown unit costs its `<unk>`."""
    path: Path | None = None
    """The folder or the file that the model was loaded from."""
    other_paths: tuple[Path, ...] = ()
    """What else was read for it: a bare model's segmenter."""

    @property
    def units(self) -> Sequence[str]:
        """The units in id order."""
        return self.language_model.units

    @property
    def normalizer(self) -> Normalizer | None:
        """How raw text is normalised."""
        return self.tokenizer.segmenter.normalizer if self.tokenizer else None

    def score(self, lines: Iterable[str]) -> SentenceScores:
        """Score each string as one sentence, an empty one too."""
        remaining = iter([lines] if isinstance(lines, str) else lines)
        batches = iter(lambda: list(islice(remaining, _STRETCH_LINES)), [])
        texts = map(self._tokens_of, chain([next(batches, [])], batches))
        return SentenceScores.concatenate(map(self.score_text, texts))

    def evaluate(self, path: PathOrLines, **text_format: Any) -> Measures:
        """The measures of a text file or its lines. Keywords: `format`, `column`, `encoding`."""
        return measures_of(scores for _, scores in self.score_blocks(path, **text_format))

    def score_blocks(
        self, path: PathOrLines, **text_format: Any
    ) -> Iterator[tuple[TokenText, SentenceScores]]:
        """The sentences of a text of any length with their scores, some thousands at a time."""
        if self.normalizer:
            layout = parse_settings(TextFormat, text_format)
            texts = _stretches(as_source(path), layout, self.normalizer)
        else:
            texts = iter([self.read(path, **text_format)])
        return chain.from_iterable(map(self._scored_blocks, texts))

    def read(self, path: PathOrLines, **text_format: Any) -> TokenText:
        """The sentences of a file or its lines: normalised words, or units with no tokenizer."""
        source = as_source(path)
        layout = parse_settings(TextFormat, text_format)
        if self.normalizer:
            words = read_corpus([source], self.normalizer, layout).sentences
            _refuse_marked(words, source)
            return words
        if layout != TextFormat():
            raise InputError("marked units are plain UTF-8; for raw text, add --segmenter", source)
        from lm_builder.ngram.formats.unit_text import read_units

        units = read_units(source)
        if len(units.vocabulary) > _ENOUGH_TYPES_TO_TELL:
            check_marked_alike(units, set(self.units), source)
        return units

    def score_text(self, text: TokenText) -> SentenceScores:
        """Score what `read` gave."""
        return SentenceScores.concatenate(scores for _, scores in self._scored_blocks(text))

    def _tokens_of(self, lines: list[str]) -> TokenText:
        if self.normalizer:
            return normalize_lines(lines, self.normalizer)
        ends = (SENTENCE_START, SENTENCE_END)
        sentences = ([unit for unit in split_tokens(line) if unit not in ends] for line in lines)
        return TokenText.from_sentences(sentences)

    def _scored_blocks(self, text: TokenText) -> Iterator[tuple[TokenText, SentenceScores]]:
        """Each word is cut once."""
        if self.tokenizer is None:
            blocks = (block.compacted()[0] for block in text.blocks(BLOCK_UNITS))
            return ((one, score_marked(one, self.marking, self.language_model)) for one in blocks)
        units = WordUnits(self.tokenizer.table(text.vocabulary, self.units), self.marking)
        models = self.language_model, self.open_vocabulary
        return scored_blocks(text, units, *models, self.tokenizer.segmenter.normalizer)


def _stretches(source: Source, layout: TextFormat, normalizer: Normalizer) -> Iterator[TokenText]:
    """A text's sentences in long stretches. Each is numbered afresh, since new words never end."""
    blocks, words = read_text(source, layout), 0

    def stretch(first: TextBlock) -> Iterator[TextBlock]:
        room = _STRETCH_CHARACTERS
        for block in chain([first], blocks):
            yield block
            if (room := room - len(block.text)) <= 0:
                return

    for first in blocks:
        if text := normalize_blocks(stretch(first), normalizer).sentences:
            if not words:
                _refuse_marked(text, source)
            words += len(text.ids)
            yield text
    check_has_words(words, [source])


def _refuse_marked(words: TokenText, path: Source) -> None:
    if are_too_many(stray_marks(words.type_counts(), None), len(words.ids)):
        raise InputError("is already cut and marked; give the raw text, which the model cuts", path)


def load_segmenter(folder: Path | str, marking: Marking | None = None) -> Tokenizer:
    """Read a segmenter folder, or the segmenter of a model folder with that model's marking."""
    folder = Path(folder)
    if (folder / MODEL_FILE).is_file():
        return ModelFolder.open(folder).tokenizer(marking)
    return Tokenizer(TrainedSegmenter.load(folder), marking)


def load_model(
    path: Path | str, marking: Marking | None = None, segmenter: Path | str | None = None
) -> Model:
    """Read a model folder; or an ARPA or KenLM file, with its marking and perhaps a segmenter."""
    path = Path(path)
    if not path.is_dir():
        return _load_bare(path, marking, segmenter)
    folder = ModelFolder.open(path)
    if segmenter or marking not in (None, folder.marking):
        raise InputError(
            f"a model folder has its own segmenter and marking ({folder.marking.style}); "
            "leave out --segmenter and --marking",
            path,
        )
    return Model(
        folder.language_model(), folder.marking, folder.tokenizer(), folder.open_vocabulary, path
    )


def _load_bare(path: Path, marking: Marking | None, segmenter: Path | str | None) -> Model:
    from lm_builder.ngram.formats.arpa.reader import read_arpa
    from lm_builder.ngram.formats.kenlm.reader import KenlmBinaryModel, is_kenlm_binary
    from lm_builder.ngram.formats.trie_file import is_trie_file
    from lm_builder.ngram.model import NgramModel

    language_model: LanguageModel
    if is_trie_file(path):
        language_model = NgramModel.open(path)
    else:
        language_model = KenlmBinaryModel(path) if is_kenlm_binary(path) else read_arpa(path)
    marking = settle_marking(language_model.units, marking, path)
    tokenizer = load_segmenter(segmenter, marking) if segmenter else None
    return Model(
        language_model, marking, tokenizer, None, path, (Path(segmenter),) if segmenter else ()
    )
