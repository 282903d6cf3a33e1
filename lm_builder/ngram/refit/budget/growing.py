"""Choosing the candidates for a budget: all n-grams of the contexts that recur."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corpora.tokens import Ids, TokenText, offsets_of
from lm_builder.ngram.counting.counts import CountLevel, count_ngrams
from lm_builder.ngram.refit.graph import BYTES_PER_NODE, Graph, check_memory
from lm_builder.ngram.trie import ROOT, parents_of

_LEAST_CANDIDATES_PER_NGRAM = 2
_ENOUGH_CANDIDATES = 20_000_000
"""Beyond this, a context must occur more than twice, unless the budget needs it."""
_ALWAYS_GROWN = 1000
"""A context that occurs this often is grown in any text."""
_BYTES_PER_UNIT = 48
_BYTES_PER_COUNTED_NGRAM = 16


def grow(text: TokenText, order: int, budget: int, memory: int | None = None) -> tuple[Graph, Ids]:
    """The candidates and their counts, with no weights yet.

    The prefix and the suffix of a candidate have contexts that are no rarer, so they are there.
    """
    units = len(text.ids) + 2 * len(text)
    check_memory(units * (_BYTES_PER_UNIT + order * _BYTES_PER_COUNTED_NGRAM), memory)
    levels = count_ngrams(text, order)
    least_count, candidates = _least_context_count(levels, budget)
    check_memory(units * _BYTES_PER_UNIT + candidates * BYTES_PER_NODE, memory)

    unigrams = levels[0]
    root, to_root = (np.full(size, ROOT, np.int32) for size in (1, len(unigrams.tokens)))
    parts = [(root, root, root, root), (unigrams.tokens, to_root, to_root, unigrams.counts)]
    nodes, size = unigrams.tokens + np.int32(1), 1 + len(unigrams.tokens)
    for below, level in pairwise(levels):
        parents = parents_of(below.first_child)
        kept = below.counts[parents] >= least_count
        links = nodes[parents[kept]], nodes[level.suffix[kept]]
        parts.append((level.tokens[kept], *links, level.counts[kept]))
        nodes = np.cumsum(kept, dtype=np.int32) + np.int32(size - 1)
        size += int(np.count_nonzero(kept))
    tokens, parent, suffix, counts = map(np.concatenate, zip(*parts, strict=True))
    starts = offsets_of([len(part[0]) for part in parts])[1:]
    return Graph(starts, tokens, parent, suffix, np.zeros(size), np.zeros(size)), counts


def _least_context_count(levels: Sequence[CountLevel], budget: int) -> tuple[int, int]:
    """How often a context must occur, and the number of candidates that this gives.

    Contexts seen once hold most of the n-grams, and only a large budget has room for any.
    """
    children = np.zeros(_ALWAYS_GROWN + 1)
    for level in levels[:-1]:
        counts = level.counts.clip(None, _ALWAYS_GROWN)
        children += np.bincount(counts, np.diff(level.first_child), len(children))
    sizes = len(levels[0].tokens) + np.cumsum(children[::-1])[::-1]
    wanted = max(_LEAST_CANDIDATES_PER_NGRAM * budget, min(sizes[2], _ENOUGH_CANDIDATES))
    least_count = int(np.count_nonzero(sizes[1:] >= wanted))
    return least_count, int(sizes[least_count])
