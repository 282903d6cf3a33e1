"""Choosing the candidates for a budget: all n-grams of the contexts that recur."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from corpora.tokens import Ids, TokenText, offsets_of
from lm_builder.ngram.counting.counts import CountLevel, count_ngrams
from lm_builder.ngram.refit.graph import BYTES_PER_NODE, Graph, check_memory
from lm_builder.ngram.trie import ROOT, parents_of

_LEAST_CANDIDATES_PER_NGRAM = 2
_ENOUGH_CANDIDATES = 20_000_000
"""Beyond this, a context must occur more often, unless the budget needs it."""
_ALWAYS_GROWN = 1000
"""A context that occurs this often is grown in any text."""
_JUST_UNIQUE, _RECURRING = 1, 2
_BYTES_PER_UNIT = 48
_BYTES_PER_COUNTED_NGRAM = 16


def counting_bytes(units: int, order: int) -> int:
    """The memory that finding the candidates of a text takes."""
    return units * (_BYTES_PER_UNIT + order * _BYTES_PER_COUNTED_NGRAM)


def grow(text: TokenText, order: int, budget: int | None, memory: int | None = None) -> Graph:
    """The candidates, with no weights yet.

    The prefix and the suffix of a candidate have contexts that rank no lower, so they are there.
    """
    units = len(text.ids) + 2 * len(text)
    check_memory(counting_bytes(units, order), memory)
    levels = count_ngrams(text, order)
    least_rank, candidates = _least_rank(levels, budget)
    check_memory(units * _BYTES_PER_UNIT + candidates * BYTES_PER_NODE, memory)

    unigrams = levels[0]
    root, to_root = (np.full(size, ROOT, np.int32) for size in (1, len(unigrams.tokens)))
    parts = [(root, root, root), (unigrams.tokens, to_root, to_root)]
    nodes, size = unigrams.tokens + np.int32(1), 1 + len(unigrams.tokens)
    for (below, level), ranks in zip(pairwise(levels), _ranks(levels), strict=True):
        parents = parents_of(below.first_child)
        kept = (ranks >= least_rank)[parents]
        parts.append((level.tokens[kept], nodes[parents[kept]], nodes[level.suffix[kept]]))
        nodes = np.cumsum(kept, dtype=np.int32) + np.int32(size - 1)
        size += int(np.count_nonzero(kept))
    tokens, parent, suffix = map(np.concatenate, zip(*parts, strict=True))
    starts = offsets_of([len(part[0]) for part in parts])[1:]
    return Graph(starts, tokens, parent, suffix, np.zeros(size), np.zeros(size))


def _ranks(levels: Sequence[CountLevel]) -> Iterator[Ids]:
    """Each context's count, or 0 if its suffix occurs only once too: it then tells nothing new."""
    for number, level in enumerate(levels[:-1]):
        ranks = level.counts.clip(None, _ALWAYS_GROWN)
        yield ranks * (levels[number - 1].counts[level.suffix] > 1) if number else ranks


def _least_rank(levels: Sequence[CountLevel], budget: int | None) -> tuple[int, int]:
    """The rank that a context needs, and the number of candidates that this gives.

    Contexts seen once hold most of the n-grams, and only a large budget has room for any.
    """
    children = np.zeros(_ALWAYS_GROWN + 1)
    for level, ranks in zip(levels, _ranks(levels), strict=False):
        children += np.bincount(ranks, np.diff(level.first_child), len(children))
    sizes = len(levels[0].tokens) + np.cumsum(children[::-1])[::-1]
    usual = min(sizes[_JUST_UNIQUE if budget is None else _RECURRING], _ENOUGH_CANDIDATES)
    wanted = max(_LEAST_CANDIDATES_PER_NGRAM * (budget or 0), usual)
    least_rank = int(np.count_nonzero(sizes[1:] >= wanted))
    return least_rank, int(sizes[least_rank])
