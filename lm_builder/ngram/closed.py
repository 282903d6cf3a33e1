"""Closing a model's vocabulary, for decoders that have no word for `<unk>`."""

from itertools import pairwise

import numpy as np

from corpora.reserved import UNKNOWN_ID
from corpora.tokens import offsets_of
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import NEVER, ROOT, Level, parents_of

_LEAST_KNOWN_SHARE = 1e-10


def without_unknown(model: NgramModel) -> NgramModel:
    """The model given that no unit is `<unk>`: each context is divided by what it leaves.

    Only the unigram of `<unk>` stays, with no probability.
    """
    model.checked()
    starts, tokens, log10_probability, first_child, log10_backoff, suffix, _ = model.linked
    log10_backoff = np.pad(log10_backoff, (0, len(tokens) - len(log10_backoff)))
    parent = np.append(ROOT, parents_of(first_child))
    spans = [slice(start, end) for start, end in pairwise(starts.tolist())]

    unknown = np.full(len(tokens), np.nan)
    listed = 1 + np.flatnonzero(tokens[1:] == UNKNOWN_ID)
    unknown[parent[listed]] = log10_probability[listed]
    kept = np.ones(len(tokens), np.bool_)
    for span in spans:
        backed_off = log10_backoff[span] + unknown[suffix[span]]
        unknown[span] = np.where(np.isnan(unknown[span]), backed_off, unknown[span])
        kept[span] = kept[parent[span]] & (tokens[span] != UNKNOWN_ID)
    known = np.log10(np.maximum(1 - 10**unknown, _LEAST_KNOWN_SHARE))
    probability = np.minimum(log10_probability - known[parent], 0)
    backoff = log10_backoff + known[suffix] - known

    node = spans[0].start + UNKNOWN_ID
    kept[node], probability[node], backoff[node] = True, NEVER, 0
    children = np.bincount(parent[kept], minlength=len(tokens))
    levels = []
    for span in spans:
        nodes = span.start + np.flatnonzero(kept[span])
        level = Level(
            tokens[nodes],
            offsets_of(children[nodes]).astype(np.int32),
            probability[nodes],
            backoff[nodes],
        )
        levels.append(level.as_top() if span is spans[-1] else level)
    return NgramModel(model.units, levels)
