"""Training a segmenter outside a recipe."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from numbers import Number
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from corpora.corpus import read_corpus
from corpora.normalize import Language, Normalizer
from corpora.reading.formats.sentences import TextFormat
from corpora.reading.in_memory import PathOrLines, Source, as_source, expand_source
from corpora.reading.lines import read_blocks
from corpora.reading.word_counts import read_word_counts
from corpora.support.errors import InputError
from corpora.support.files import check_replaceable, write_text
from corpora.support.outputs import check_outputs
from corpora.support.progress import log
from corpora.support.settings import Seed, named_files, parse_settings
from corpora.tokens import TokenText
from segmentation.graphemes import Graphemes
from segmentation.registry import SEGMENTERS
from segmentation.segmenter import Letters, SegmenterSettings, TrainingWords
from segmentation.trained import SEGMENTER_FILE, TrainedSegmenter
from segmentation.word_types import WordTypes


class _TextSettings(TextFormat):
    normalize: Normalizer = Normalizer()
    letters: Letters = ()
    language: Language | None = None
    seed: Seed = 0


def train_segmenter(
    type: str,
    source: PathOrLines | None = None,
    /,
    language: str | None = None,
    seed: int = 0,
    *,
    output: Path | str | None = None,
    **settings: Any,
) -> TrainedSegmenter:
    """Train on a text, on word counts, or on a supervised method's gold morphs.

    `source` is a file, folder or glob; a list of lines; or a dict from words to their counts or
    to their morphs. A file of counts needs `format="counts"`. Keywords are the method's settings,
    and a recipe corpus's `format`, `column`, `encoding`, `normalize` and `letters`. With
    `output`, the segmenter is saved in that folder.
    """
    kind = SEGMENTERS.find(type)
    general = {key: settings.pop(key) for key in _TextSettings.model_fields if key in settings}
    if isinstance(source, Mapping) and not any(isinstance(item, str) for item in source.values()):
        has_counts = all(isinstance(item, Number) for item in source.values())
        general |= {"format": "counts"} if has_counts else {}
        source = [_entry(word, item) for word, item in source.items()]
    reading = parse_settings(_TextSettings, {**general, "language": language, "seed": seed})
    given = None if source is None else as_source(source)
    with ExitStack() as stack:
        if given and kind.input_key is not None and kind.input_key not in settings:
            settings[kind.input_key], given = _as_file(given, stack), None
        elif not given and kind.needs_text and kind.input_key not in settings:
            raise InputError(f"a {type} segmenter learns from a text; give one")
        method = parse_settings(kind, {**settings, "type": type})
        texts = expand_source(given) if given else []
        inputs = [path.absolute() for path in named_files([method, given, texts]) if path.exists()]
        if output is not None:
            check_outputs([output], [*inputs, *texts])
            check_replaceable(Path(output), SEGMENTER_FILE)
        trained = _train(texts, reading, method)
    trained = replace(trained, inputs=inputs)
    if output is not None:
        trained.save(output)
        morphs = f" with {len(trained.inventory.morphs):,} morphs" if trained.inventory else ""
        log.info(f"Wrote {output}{morphs}.")
    return trained


def _entry(word: object, item: Any) -> str:
    """A line of a word-count list, or of a gold file."""
    return f"{word}\t{' @@'.join(map(str, item)) if isinstance(item, Iterable) else item}"


def _as_file(source: Source, stack: ExitStack) -> Path:
    """Settings name files, so lines in memory are written to one while the method trains."""
    if isinstance(source, Path):
        return source
    path = Path(stack.enter_context(TemporaryDirectory()), "annotations.txt")
    write_text(path, "".join(block.text for block in read_blocks(source)))
    return path


def _train(
    texts: list[Source], reading: _TextSettings, method: SegmenterSettings
) -> TrainedSegmenter:
    changes: dict[str, Any] = {"language": reading.language} if reading.language else {}
    if "lowercase" not in reading.normalize.model_fields_set and method.needs_case():
        changes["lowercase"] = False
    normalizer = reading.normalize.model_copy(update=changes)
    types, text = _read(texts, reading, normalizer)
    if texts and not types:
        raise InputError("holds no word but <unk>; give a text to learn from", texts[0])
    graphemes = Graphemes(normalizer.base_language, reading.letters)
    counts, text = method.words_to_learn(types, text)
    words = TrainingWords(counts, graphemes, normalizer, text, reading.seed)
    return TrainedSegmenter.train(method, words, types)


def _read(
    texts: list[Source], reading: _TextSettings, normalizer: Normalizer
) -> tuple[WordTypes, TokenText | None]:
    if texts and reading.format != "counts":
        text = read_corpus(texts, normalizer, reading).sentences
        return WordTypes.of_text(text), text
    return WordTypes(*read_word_counts(texts, normalizer, reading.encoding)), None
