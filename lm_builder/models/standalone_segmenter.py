"""Training a segmenter from one file, outside a recipe."""

from pathlib import Path
from typing import Any

from corpora.corpus import read_corpus
from corpora.normalize import Language, Normalizer
from corpora.reading.formats.sentences import TextFormat
from corpora.reading.word_counts import read_word_counts
from corpora.support.errors import InputError
from corpora.support.settings import Seed, parse_settings
from segmentation.graphemes import Graphemes
from segmentation.registry import SEGMENTERS
from segmentation.segmenter import Letters, TrainingWords
from segmentation.trained import TrainedSegmenter


class _TextSettings(TextFormat):
    normalize: Normalizer = Normalizer()
    letters: Letters = ()
    language: Language | None = None
    seed: Seed = 0


def train_segmenter(
    type: str, source: Path | str, /, language: str | None = None, seed: int = 0, **settings: Any
) -> TrainedSegmenter:
    """Train on a text, a word-count list (`format="counts"`), or a supervised method's gold file.

    Keywords are the method's settings, and a recipe corpus's `format`, `column`, `encoding`,
    `normalize` and `letters`.
    """
    path = Path(source)
    kind = SEGMENTERS.find(type)
    general = {key: settings.pop(key) for key in _TextSettings.model_fields if key in settings}
    reading = parse_settings(_TextSettings, {**general, "language": language, "seed": seed})
    normalizer = reading.normalize.model_copy(update={"language": language} if language else {})
    graphemes = Graphemes(normalizer.base_language, reading.letters)

    input_is_gold = kind.input_key is not None and kind.input_key not in settings
    gold = {str(kind.input_key): path} if input_is_gold else {}
    method = parse_settings(kind, {**settings, **gold, "type": type})
    text = None
    if input_is_gold:
        counts = {}
    elif reading.format == "counts":
        counts = read_word_counts(path, normalizer, reading.encoding)
    else:
        text = read_corpus([path], normalizer, reading).sentences
        counts = text.type_counts()
    if not (counts or input_is_gold):
        raise InputError("holds no word but <unk>; give a text to learn from", path)
    words = TrainingWords(counts, graphemes, normalizer, text, reading.seed)
    return TrainedSegmenter.train(method, words)[0]
