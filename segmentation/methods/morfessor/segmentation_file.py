"""Morfessor's text format: a count and a word's morphs on each line, as `12 ház + ak + ban`."""

import re
from itertools import accumulate
from pathlib import Path

import numpy as np

from corpora.corpus import MAX_WORD_CHARACTERS
from corpora.normalize import Normalizer
from corpora.reading.lines import read_lines, split_tokens
from corpora.support.errors import InputError
from corpora.support.files import open_input
from corpora.tokens import Mask, offsets_of
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.baseline.engine import CountedWords
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.pieces import piece_lines
from segmentation.segmenter import morphs_at

_COUNT = re.compile(r"0*[1-9][0-9]{0,11}").fullmatch
_FLATCAT_MORPH = re.compile(r".+/(?:PRE|STM|SUF|ZZZ)").fullmatch
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def format_segmentation(words: CountedWords, starts: Mask) -> bytes:
    """The file for a segmentation of the training words."""
    lines = piece_lines(words.batch.codes, words.batch.offsets, starts, words.counts)
    return b"# Morfessor Baseline segmentation by lm-builder\n" + lines


def read_segmentation(
    path: Path, normalizer: Normalizer, graphemes: Graphemes | None
) -> tuple[CountedWords, Mask]:
    """The words of a file, and where their morphs start. A cut inside an atom is left out."""
    try:
        rows = [
            _parse(fields, normalizer, path, number)
            for number, line in read_lines(path)
            if (fields := split_tokens(line)) and not fields[0].startswith("#")
        ]
    except InputError:
        _refuse_binary_model(path)
        raise
    rows = [(count, morphs) for count, morphs in rows if morphs]
    if not rows:
        raise InputError("holds no words; give a file that `morfessor -S FILE` wrote", path)
    batch = WordBatch.of(["".join(morphs) for _, morphs in rows], graphemes)
    starts = np.zeros(len(batch.codes), np.bool_)
    starts[offsets_of([len(morph) for _, morphs in rows for morph in morphs])[:-1]] = True
    counts = np.array([count for count, _ in rows], np.int64)
    return CountedWords(batch, counts), starts & batch.atom_starts


def _parse(
    fields: list[str], normalizer: Normalizer, path: Path, number: int
) -> tuple[int, list[str]]:
    morphs = fields[1::2]
    if len(fields) % 2 or not _COUNT(fields[0]) or set(fields[2::2]) - {"+"}:
        raise InputError(
            "expected a count from 1 to 10^12 and morphs, as in `12 ház + ak + ban`; "
            "give a file that `morfessor -S FILE` wrote",
            path,
            number,
        )
    if all(map(_FLATCAT_MORPH, morphs)):
        morphs = [morph.rpartition("/")[0] for morph in morphs]
    word = "".join(morphs)
    if len(word) > MAX_WORD_CHARACTERS:
        raise InputError(
            f"a word has {len(word):,} characters and the limit is {MAX_WORD_CHARACTERS:,}; "
            "remove the line",
            path,
            number,
        )
    folded = normalizer.fold(word)
    if folded != word:
        # Case and accents depend on neighbours, so the word is folded whole and then cut.
        cuts = tuple(len(normalizer.fold(prefix)) for prefix in accumulate(morphs[:-1]))
        morphs = list(filter(None, morphs_at(folded, cuts)))
    return int(fields[0]), morphs


def _refuse_binary_model(path: Path) -> None:
    if not path.is_file():
        return
    with open_input(path) as stream:
        if stream.read(2) in _PICKLE_STARTS:
            raise InputError(
                "this is a binary Morfessor model, a pickle, and loading one can run any code; "
                "if you trust it, convert it with `morfessor -l MODEL -S segmentation.txt` and "
                "give that file",
                path,
            ) from None
