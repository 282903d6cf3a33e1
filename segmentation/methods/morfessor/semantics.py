"""Undoing cuts by meaning, in the manner of MORSE: a `freshman` is not `fresh`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corpora.tokens import Mask
from segmentation.methods.morfessor.baseline.engine import CountedWords
from segmentation.segmenter import Cuts

Vectors = dict[str, NDArray[np.float32]]
_SHORTEST_STEM = 3


def undo_unrelated_cuts(
    words: CountedWords, starts: Mask, vectors_of: Callable[[set[str]], Vectors], threshold: float
) -> tuple[Mask, dict[str, Cuts]]:
    """The segmentation without cuts at which a word is unlike its stem, and the words changed.

    The stem is the longer side of a cut. Without both vectors there is no evidence, and the cut
    stays.
    """
    batch = words.batch
    pairs = [
        (number, cut, word, stem)
        for number, (word, cuts) in enumerate(
            zip(batch.words, batch.cuts(starts & ~words.part_starts()), strict=True)
        )
        for cut in cuts
        if len(stem := max(word[:cut], word[cut:], key=len)) >= _SHORTEST_STEM
    ]
    vectors = vectors_of({*batch.words, *(stem for *_, stem in pairs)})
    kept, changed = starts.copy(), {}
    for number, cut, word, stem in pairs:
        if word in vectors and stem in vectors and vectors[word] @ vectors[stem] < threshold:
            word_starts = kept[batch.offsets[number] : batch.offsets[number + 1]]
            word_starts[cut] = False
            changed[word] = tuple(word_starts.nonzero()[0][1:].tolist())
    return kept, changed
