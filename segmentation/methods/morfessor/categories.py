"""Prefixes, stems and suffixes, in the manner of Morfessor FlatCat.

A morph is like a prefix if many different morphs follow it, like a suffix if many precede it,
and like a stem if it is long. One that is like none is a non-morpheme, and joins a neighbour.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from corpora.tokens import Floats, Ids, Mask
from segmentation.methods.morfessor.baseline.engine import CountedWords
from segmentation.methods.morfessor.lexicon import MorphLexicon
from segmentation.methods.morfessor.pieces import number_pieces
from segmentation.methods.morfessor.viterbi import FORBIDDEN

LABELS = ("PRE", "STM", "SUF")
_PREFIX, _STEM, _SUFFIX, _NON_MORPHEME = range(4)
_BOUNDARY = -1
_STEM_LENGTH, _STEM_SLOPE = 3, 2
_AFFIX_SLOPE = 10
_JOINING_ROUNDS = 2
_TRANSITION_ROUNDS = 2


@dataclass(frozen=True)
class Categorizer:
    """Learns the categories of the morphs of a word list."""

    words: CountedWords
    affix_perplexity: float
    trusted: Collection[str]
    """Morphs that are never non-morphemes."""

    def refine(self, starts: Mask) -> Mask:
        """Cut the words anew with categories, and join each non-morpheme to a neighbour."""
        for _ in range(_JOINING_ROUNDS):
            starts, states = self._fit(starts, _NON_MORPHEME + 1).analyze(self.words.batch)
            starts = self._join(starts, states == _NON_MORPHEME, states == _STEM)
        return starts

    def lexicon(self, starts: Mask) -> MorphLexicon:
        """The model of a segmentation, with the three categories."""
        return self._fit(starts, len(LABELS))

    def _fit(self, starts: Mask, state_count: int) -> MorphLexicon:
        batch = self.words.batch
        morphs, ids = number_pieces(batch.codes, starts)
        counts = np.bincount(ids, batch.per_piece(starts, self.words.counts))
        shares = self._category_shares(morphs, ids, batch.word_starts()[starts])[:, :state_count]
        expected = shares / shares.sum(axis=1, keepdims=True) * counts[:, None]
        # One more token in each category keeps an all but empty one from being cheap.
        emissions = _costs(expected / (expected.sum(axis=0) + 1))
        lexicon = MorphLexicon(
            morphs, emissions, _transition_costs(np.zeros((state_count + 1,) * 2))
        )
        for _ in range(_TRANSITION_ROUNDS):
            lexicon = replace(lexicon, transitions=_transition_costs(self._transitions(lexicon)))
        return lexicon

    def _category_shares(self, morphs: list[str], ids: Ids, first: Mask) -> Floats:
        """The probability of each category, non-morpheme included, given each morph."""
        before, after = _neighbours(ids, first, len(morphs))
        lengths = np.array([len(morph) for morph in morphs])
        likeness = np.column_stack(
            [
                _sigmoid(_AFFIX_SLOPE * (_perplexity(ids, after) / self.affix_perplexity - 1)),
                _sigmoid(_STEM_SLOPE * (lengths - _STEM_LENGTH)),
                _sigmoid(_AFFIX_SLOPE * (_perplexity(ids, before) / self.affix_perplexity - 1)),
            ]
        )
        non_morpheme = (1 - likeness).prod(axis=1)
        non_morpheme[[morph in self.trusted for morph in morphs]] = 0
        weights = likeness**2 / (likeness**2).sum(axis=1, keepdims=True)
        return np.column_stack([weights * (1 - non_morpheme[:, None]), non_morpheme])

    def _transitions(self, lexicon: MorphLexicon) -> Floats:
        """How often each state follows each, in the likeliest analyses of the words."""
        batch, size = self.words.batch, len(lexicon.transitions)
        starts, states = lexicon.analyze(batch)
        counts = batch.per_piece(starts, self.words.counts)
        before, after = _neighbours(states.astype(np.int32), batch.word_starts()[starts], size - 1)
        transitions = np.bincount(before * size + states, counts, size * size).reshape(size, size)
        last = after == size - 1
        transitions[:, _BOUNDARY] = np.bincount(states[last], counts[last], size)
        return transitions.astype(np.float64)

    def _join(self, starts: Mask, loose: Mask, stem: Mask) -> Mask:
        """Join runs of non-morphemes; a lone one goes to a stem beside it, or else leftward."""
        free = ~self.words.part_starts()[starts]
        joins_left = free & loose & np.roll(loose, 1)
        lone = loose & ~joins_left & ~np.roll(joins_left, -1)
        prefers_right = np.roll(free & stem, -1) & ~np.roll(stem, 1)
        leftward = lone & free & ~prefers_right
        joins_left |= leftward | (free & np.roll(lone & ~leftward, 1))
        joined = starts.copy()
        joined[starts] = ~joins_left
        return joined


def _neighbours(values: Ids, first: Mask, boundary: int) -> tuple[Ids, Ids]:
    """The value before and after each, or `boundary` at the ends of a word."""
    before = np.where(first, boundary, np.roll(values, 1))
    return before, np.where(np.roll(first, -1), boundary, np.roll(values, -1))


def _perplexity(ids: Ids, neighbours: Ids) -> Floats:
    """The perplexity of each morph's neighbours, over word types."""
    width = int(neighbours.max()) + 1
    pairs, counts = np.unique(ids.astype(np.int64) * width + neighbours, return_counts=True)
    shares = counts / np.bincount(ids)[pairs // width]
    return np.exp(-np.bincount(pairs // width, shares * np.log(shares)))


def _transition_costs(counts: Floats) -> Floats:
    """Smoothed costs. A word has a stem: no suffix opens it and no prefix ends it."""
    counts = counts + 1
    counts[_BOUNDARY, _SUFFIX] = counts[_BOUNDARY, _BOUNDARY] = 0
    counts[_PREFIX, _SUFFIX] = counts[_PREFIX, _BOUNDARY] = 0
    return _costs(counts / counts.sum(axis=1, keepdims=True))


def _costs(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        costs: Floats = np.minimum(-np.log(probabilities), FORBIDDEN)
    return costs


def _sigmoid(values: Floats) -> Floats:
    squashed: Floats = 1 / (1 + np.exp(-values))
    return squashed
