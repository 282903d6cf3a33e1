"""Keeping a decoder from printing `<unk>`, which gaps in the training text make a likely unit."""

from dataclasses import replace

import numpy as np

from corpora.reserved import SENTENCE_END_ID, UNKNOWN_ID
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import Level


def with_rare_unknown(model: NgramModel) -> NgramModel:
    """The model with `<unk>` as its rarest unigram and in no longer n-gram.

    A sentence of known units keeps its score.
    """
    levels = list(model.levels)
    probability = levels[0].log10_probability.copy()
    probability[UNKNOWN_ID] = min(probability[UNKNOWN_ID], probability[SENTENCE_END_ID:].min())
    backoff = np.where(
        np.arange(len(levels[0].log10_backoff)) == UNKNOWN_ID, 0, levels[0].log10_backoff
    )
    levels[0] = replace(levels[0], log10_probability=probability, log10_backoff=backoff)
    kept, is_known = np.ones(len(probability), np.bool_), levels[0].tokens != UNKNOWN_ID
    for depth, level in enumerate(levels):
        tokens, log10_probability = level.tokens[kept], level.log10_probability[kept]
        if depth + 1 == len(levels):
            levels[depth] = replace(level, tokens=tokens, log10_probability=log10_probability)
            break
        is_known = np.repeat(is_known, np.diff(level.first_child))
        is_known &= levels[depth + 1].tokens != UNKNOWN_ID
        first_child = np.append(0, np.cumsum(is_known))[level.first_child[np.append(kept, True)]]
        levels[depth] = Level(tokens, first_child, log10_probability, level.log10_backoff[kept])
        kept = is_known
    return NgramModel(model.units, levels)
