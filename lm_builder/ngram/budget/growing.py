"""Choosing the candidates for a budget: all n-grams of the commonest contexts."""

import numpy as np

from corpora.tokens import Ids, TokenText, offsets_of
from lm_builder.ngram.automaton import ROOT
from lm_builder.ngram.counting import count_ngrams
from lm_builder.ngram.graph import Graph
from lm_builder.ngram.trie import parents_of

_ALWAYS_GROWN = 1000
"""A context that occurs this often is grown for any budget."""


def grow(text: TokenText, order: int, candidates: int) -> tuple[Graph, Ids]:
    """At least so many n-grams, if the text has them, with their counts but no weights yet.

    A prefix or a suffix has a context that is no rarer, so it is always among them.
    """
    levels = count_ngrams(text, order)
    children = np.zeros(_ALWAYS_GROWN + 1)
    for level in levels[:-1]:
        capped = level.counts.clip(None, _ALWAYS_GROWN)
        children += np.bincount(capped, np.diff(level.first_child), len(children))
    sizes = len(text.vocabulary) + np.cumsum(children[::-1])[::-1]
    least_count = np.count_nonzero(sizes[1:] >= candidates)

    root = np.full(1, ROOT, np.int32)
    unigrams = levels[0]
    to_root = np.full(len(unigrams.tokens), ROOT, np.int32)
    parts = [(root, root, root, root), (unigrams.tokens, to_root, to_root, unigrams.counts)]
    nodes, size = unigrams.tokens + np.int32(1), 1 + len(unigrams.tokens)
    for below, level in zip(levels, levels[1:], strict=False):
        parents = parents_of(below.first_child)
        kept = below.counts[parents] >= least_count
        parts.append(
            (
                level.tokens[kept],
                nodes[parents[kept]],
                nodes[level.suffix[kept]],
                level.counts[kept],
            )
        )
        nodes = np.cumsum(kept, dtype=np.int32) + np.int32(size - 1)
        size += len(parts[-1][0])
    tokens, parent, suffix, counts = map(np.concatenate, zip(*parts, strict=True))
    starts = offsets_of([len(part[0]) for part in parts])[1:]
    return Graph(starts, tokens, parent, suffix, np.zeros(size), np.zeros(size)), counts
