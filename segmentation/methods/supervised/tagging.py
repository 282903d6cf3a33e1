"""Segmenting as tagging: each grapheme begins, continues or ends a morph, or is one alone.

Scores of many sequences come as one array, a row for each item, beside the sequences' lengths.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from corpora.tokens import Offsets, offsets_of
from segmentation.segmenter import Cuts

BEGIN, MIDDLE, END, SINGLE = TAGS = range(4)
Scores = NDArray[np.float32]
_LOWEST_SCORE = -100.0
"""Keeps a product of several exponentials above zero."""


def position_tags(graphemes: Sequence[str], cuts: Cuts) -> list[int]:
    """The tag of each grapheme. A cut inside a grapheme is passed over."""
    edges = [True, *(end in cuts for end in accumulate(map(len, graphemes[:-1]))), True]
    return [
        (SINGLE if after else BEGIN) if before else (END if after else MIDDLE)
        for before, after in pairwise(edges)
    ]


def cuts_where(words: Sequence[Sequence[str]], starts_morph: NDArray[np.bool_]) -> list[Cuts]:
    """The cuts of words split into graphemes, from one flag for each grapheme."""
    flags = starts_morph.tolist()
    spans = pairwise(accumulate(map(len, words), initial=0))
    return [
        tuple(compress(accumulate(map(len, graphemes)), flags[start + 1 : end]))
        for graphemes, (start, end) in zip(words, spans, strict=True)
    ]


def start_probabilities(
    scores: Scores, transitions: Scores, lengths: Sequence[int]
) -> NDArray[np.float64]:
    """How probable it is that each grapheme starts a morph, by the forward-backward method."""
    weights, moves = _exponentials(scores, 1), _exponentials(transitions, None)
    forward, backward = weights.copy(), np.ones_like(weights)
    steps = list(_later_items(lengths))
    for items in steps:
        forward[items] = _normalized(forward[items - 1] @ moves * weights[items])
    for items in reversed(steps):
        backward[items - 1] = _normalized(backward[items] * weights[items] @ moves.T)
    posterior = _normalized(forward * backward)
    return posterior[:, BEGIN] + posterior[:, SINGLE]


def best_tags(scores: Scores, transitions: Scores, lengths: Sequence[int]) -> Offsets:
    """The tags on the best path through each sequence, by the Viterbi method."""
    best = scores.copy()
    steps = list(_later_items(lengths))
    for items in steps:
        best[items] += (best[items - 1, :, None] + transitions).max(1)
    tags: Offsets = best.argmax(1)
    for items in reversed(steps):
        tags[items - 1] = (best[items - 1] + transitions.T[tags[items]]).argmax(1)
    return tags


def _later_items(lengths: Sequence[int]) -> Iterator[Offsets]:
    """The rows of all second items, then of all third items, and so on."""
    offsets = offsets_of(lengths)
    for step in range(1, max(lengths, default=0)):
        items = offsets[:-1] + step
        yield items[items < offsets[1:]]


def _exponentials(scores: Scores, axis: int | None) -> NDArray[np.float64]:
    relative = scores.astype(np.float64) - scores.max(axis, keepdims=True)
    return np.asarray(np.exp(np.maximum(relative, _LOWEST_SCORE)))


def _normalized(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(rows / rows.sum(1, keepdims=True))
