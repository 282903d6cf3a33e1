"""Which unit sequences a segmenter could have written."""

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED
from corpora.tokens import TokenText
from lm_builder.neural.sequences import Sequences
from segmentation.units.marking import WORD_TAG, Marking


def legal_sentences(text: TokenText, marking: Marking) -> NDArray[np.bool_]:
    """Which sentences have a word, no empty word, and no marker that dangles or contradicts."""
    sequences = Sequences.of(text)
    before, after = sequences.inputs, sequences.targets
    if marking.style == "tag":
        tag = np.array([unit == WORD_TAG for unit in text.vocabulary])
        needs_tag = (before < len(RESERVED)) | (after < len(RESERVED))
        faults = (tag[before] == tag[after]) & (tag[before] | needs_tag)
        shortest = 3
    else:
        units = [marking.parse(unit) for unit in text.vocabulary]
        starts = np.array([_claim(unit.starts_word) for unit in units], np.int8)
        ends = np.array([_claim(unit.ends_word) for unit in units], np.int8)
        # SentencePiece's lone word start needs a piece after it, as a right marker does.
        ends[[not unit.text and unit.ends_word is None for unit in units]] = _claim(False)
        faults = ends[before] * starts[after] < 0
        shortest = 1
    faulty = np.zeros(len(text), np.bool_)
    faulty[np.searchsorted(sequences.starts, np.flatnonzero(faults), "right") - 1] = True
    return ~faulty & (text.lengths >= shortest)


def _claim(boundary: bool | None) -> int:
    """Opposite claims have a negative product, and silence contradicts nothing."""
    return {True: 1, False: -1, None: 0}[boundary]
