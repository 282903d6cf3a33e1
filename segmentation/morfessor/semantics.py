"""Undoing cuts by meaning, in the manner of MORSE: a `freshman` is not `fresh`."""

from collections.abc import Iterator

from segmentation.morfessor.batch import Mask
from segmentation.morfessor.engine import WordList
from segmentation.morfessor.vectors import Vectors
from segmentation.segmenter import Cuts

_SHORTEST_STEM = 3


def words_and_stems(words: WordList) -> set[str]:
    """All that could be compared, wherever the words are cut."""
    batch = words.batch
    everywhere = zip(batch.words, batch.cuts(batch.atom_starts), strict=True)
    return {*batch.words, *(_stem(word, cut) for word, cuts in everywhere for cut in cuts)}


def undo_unrelated_cuts(
    words: WordList, starts: Mask, vectors: Vectors, threshold: float
) -> tuple[Mask, dict[str, Cuts]]:
    """The segmentation without cuts at which a word is unlike its stem, and the words changed.

    The stem is the longer side of a cut. Without both vectors there is no evidence, and the cut
    stays.
    """
    batch, kept, changed = words.batch, starts.copy(), {}
    free = batch.cuts(starts & ~words.part_starts())
    for number, word in enumerate(batch.words):
        if word in vectors and (undone := list(_unrelated(word, free[number], vectors, threshold))):
            word_starts = kept[batch.offsets[number] : batch.offsets[number + 1]]
            word_starts[undone] = False
            changed[word] = tuple(word_starts.nonzero()[0][1:].tolist())
    return kept, changed


def _unrelated(word: str, cuts: Cuts, vectors: Vectors, threshold: float) -> Iterator[int]:
    for cut in cuts:
        stem = _stem(word, cut)
        comparable = len(stem) >= _SHORTEST_STEM and stem in vectors
        if comparable and vectors[word] @ vectors[stem] < threshold:
            yield cut


def _stem(word: str, cut: int) -> str:
    return max(word[:cut], word[cut:], key=len)
