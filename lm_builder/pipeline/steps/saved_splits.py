"""Writing train, dev and test over one list of words, with their sizes."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import RESERVED, UNKNOWN_ID
from corpora.tokens import Offsets, TokenText
from corpora.word_list import WordList


def save_splits(
    folder: Path, train: Sequence[TokenText], dev: TokenText, test: TokenText
) -> dict[str, Any]:
    """Save texts of one vocabulary over the words that they hold, and give their sizes."""
    words = WordList.of(dev.vocabulary)
    parts = {"train": train, "dev": [dev], "test": [test]}
    characters = words.lengths() + 1
    new_ids = np.full(len(words), -1, np.int32)
    new_ids[: len(RESERVED)] = range(len(RESERVED))
    listed, summary = [np.arange(len(RESERVED))], dict[str, Any]()
    for part, texts in parts.items():
        counts = reduce(np.add, (text.counts() for text in texts))
        counts[UNKNOWN_ID] = 0
        new, known = np.flatnonzero((counts > 0) & (new_ids < 0)), sum(map(len, listed))
        new_ids[new] = np.arange(known, known + len(new))
        listed.append(new)
        summary[part] = {
            "sentences": sum(map(len, texts)),
            "words": int(counts.sum()),
            "word_types": int(np.count_nonzero(counts)),
            "characters": int(counts @ characters),
        }
        if part == "train" and len(new) and (test.ids != UNKNOWN_ID).any():
            summary["word_oov_curve"] = _word_oov_curve(counts, test)
    vocabulary = WordList.of_lines(chain.from_iterable(words.take(ids).lines() for ids in listed))
    blocks = (block for text in (*train, dev, test) for block in text.blocks())
    renumbered = (TokenText((), new_ids.take(block.ids), block.offsets) for block in blocks)
    TokenText.of_blocks(vocabulary, renumbered).save(folder, "words")
    return summary


def _word_oov_curve(counts: Offsets, test: TokenText) -> list[tuple[int, float]]:
    """The test OOV rate of word lists of growing size."""
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    covered = np.cumsum(test.counts()[ranked])
    sizes = np.unique(np.geomspace(min(10, len(ranked)), len(ranked), 30).round().astype(int))
    words = int(np.count_nonzero(test.ids != UNKNOWN_ID))
    return [(int(size), 1 - int(covered[size - 1]) / words) for size in sizes]
