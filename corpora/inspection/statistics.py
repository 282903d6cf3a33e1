"""What is in a corpus: its size, vocabulary growth, characters and repeated sentences."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from corpora.corpus import Corpus, read_corpus
from corpora.inspection.changes import Changes
from corpora.inspection.characters import count_characters, describe_character
from corpora.normalize import Normalizer
from corpora.reading.formats.sentences import TextFormat
from corpora.splits import sentence_hashes
from corpora.support.memory.disk_arrays import array_blocks
from corpora.support.paths import expand_paths
from corpora.tokens import TokenText

_RARE_SHARE = 1e-4
_LISTED_REPEATS = 10
_FIRST_GROWTH_POINT = 1_000
_SHARED_BY_SCRIPTS = ("COMBINING", "MODIFIER", "VARIATION", "FEMININE", "MASCULINE", "MICRO")
_SCRIPT_OF_NAME = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK"}


def inspect_texts(
    patterns: Iterable[Path], normalizer: Normalizer, text_format: TextFormat
) -> dict[str, Any]:
    """The statistics of files, folders and globs, taken together."""
    corpus = read_corpus(expand_paths(patterns), normalizer, text_format)
    return corpus_statistics(corpus, normalizer)


def corpus_statistics(corpus: Corpus, normalizer: Normalizer) -> dict[str, Any]:
    """Statistics of the normalised text, for JSON."""
    text = corpus.sentences
    counts = text.counts()
    return {
        "lines": len(corpus.lines),
        "sentences": len(text),
        "words": len(text.ids),
        "word_types": int(np.count_nonzero(counts)),
        "words_seen_once": int(np.count_nonzero(counts == 1)),
        "longest_sentence": int(text.lengths.max()),
        "vocabulary_growth": _vocabulary_growth(text),
        **_characters(text.type_counts()),
        "duplicates": _duplicates(text),
        "normalization": Changes.of(corpus, normalizer).summary(),
    }


def _vocabulary_growth(text: TokenText) -> list[dict[str, int]]:
    """The number of word types after ever more of the text."""
    total = len(text.ids)
    first_seen = np.full(len(text.vocabulary), total)
    start = 0
    for ids in array_blocks(text.ids):
        np.minimum.at(first_seen, ids, np.arange(start, start := start + len(ids)))
    steps = range(total.bit_length())
    sizes = [size for step in steps if (size := _FIRST_GROWTH_POINT * 4**step) < total]
    return [
        {"words": size, "word_types": int(np.count_nonzero(first_seen < size))}
        for size in (*sizes, total)
    ]


def _characters(word_counts: dict[str, int]) -> dict[str, Any]:
    words = "".join([word + "\n" for word in word_counts])
    counts = count_characters(words, np.fromiter(word_counts.values(), np.int64))
    letters_by_script: Counter[str] = Counter()
    for character, count in counts.items():
        if script := _script(character):
            letters_by_script[script] += count
    main_script = max(letters_by_script, key=letters_by_script.__getitem__, default=None)
    rare_count = max(1, counts.total() * _RARE_SHARE)
    return {
        "script": main_script,
        "characters": [
            {
                **describe_character(character, count),
                "rare": count <= rare_count,
                "foreign": _script(character) not in (None, main_script),
                "example": _line_around(words, words.index(character)),
            }
            for character, count in counts.most_common()
        ],
    }


def _script(character: str) -> str | None:
    """The script of a letter or mark, which opens its Unicode name."""
    first_word = unicodedata.name(character, "").partition(" ")[0]
    if unicodedata.category(character)[0] not in "LM" or first_word in _SHARED_BY_SCRIPTS:
        return None
    return _SCRIPT_OF_NAME.get(first_word, first_word.title()) or None


def _line_around(lines: str, position: int) -> str:
    return lines[lines.rfind("\n", 0, position) + 1 : lines.index("\n", position)]


def _duplicates(text: TokenText) -> dict[str, Any]:
    _, first, copies = np.unique(sentence_hashes(text), return_index=True, return_counts=True)
    commonest = np.lexsort((first, -copies))[:_LISTED_REPEATS]
    commonest = commonest[copies[commonest] > 1]
    return {
        "sentences": len(text) - len(copies),
        "commonest": [
            {"sentence": " ".join(words), "count": int(count)}
            for words, count in zip(text.select(first[commonest]), copies[commonest], strict=True)
        ],
    }
