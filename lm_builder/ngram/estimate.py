"""Interpolated modified Kneser-Ney estimation."""

from collections.abc import Sequence

import numpy as np

from corpora.reserved import SENTENCE_START_ID
from corpora.tokens import TokenText, offsets_of
from lm_builder.ngram.counting import count_ngrams
from lm_builder.ngram.discounts import FALLBACK_DISCOUNTS, closed_form_discounts
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import NEVER, Level, parents_of


def estimate(
    text: TokenText, order: int, prune: Sequence[int] = (), memory: int | None = None
) -> NgramModel:
    """Estimate a model over exactly `text.vocabulary`."""
    counted = count_ngrams(text, order)
    size = len(text.vocabulary)
    thresholds = [*prune, *[prune[-1] if prune else 0] * order]
    lower = np.full(size, 1 / (size - 1))
    parents, contexts = np.zeros(size, np.int32), 1
    rows = []
    for index, level in enumerate(counted):
        adjusted = level.counts.copy()
        if index + 1 < order:
            left = np.bincount(counted[index + 1].suffix, minlength=len(adjusted))
            adjusted = np.where(left > 0, left, adjusted)
        kept = level.counts > (thresholds[index] if index else -1)
        if index:
            parents, contexts = parents_of(counted[index - 1].first_child), len(lower)
            lower = lower[level.suffix]
        else:
            adjusted[SENTENCE_START_ID] = 0
        found = closed_form_discounts(np.bincount(np.minimum(adjusted, 5), minlength=5)[1:5])
        taken = np.array([0, *(found or FALLBACK_DISCOUNTS)])[np.minimum(adjusted, 3)]
        taken = np.where(kept, taken, adjusted)
        total = np.bincount(parents, adjusted, contexts)
        backoff = np.where(total > 0, np.bincount(parents, taken, contexts), 1) / total.clip(1)
        lower = (adjusted - taken) / total.clip(1)[parents] + backoff[parents] * lower
        rows.append([level.tokens[kept], [], np.log10(lower[kept]).clip(None, 0), [], kept])
        if index:
            below = rows[-2]
            below[1] = offsets_of(np.bincount(parents[kept], minlength=contexts)[below[4]])
            below[3] = np.log10(backoff[below[4]])
    rows[0][2][SENTENCE_START_ID] = NEVER
    return NgramModel(text.vocabulary, [Level(*row[:4]) for row in rows])
