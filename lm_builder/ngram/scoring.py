"""Scoring a whole text, one order at a time."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.cores.parallel import ordered_map
from corpora.support.kernels.compiled import kernel
from corpora.support.kernels.intrinsics import prefetch
from corpora.support.memory.disk_arrays import is_mapped, release
from corpora.support.memory.limit import RUNTIME_BYTES, memory_limit
from corpora.tokens import Floats, Ids, Offsets, TokenText
from lm_builder.ngram.blocks import belongs_on_disk
from lm_builder.ngram.searching import BATCH, narrow_together
from lm_builder.ngram.trie import Level, Trie, Weights, children_of

_BLOCK_UNITS = 1 << 19
_BYTES_PER_NODE = 16
_SORTED_ORDERS = (2, 3)
"""Sorted matches pass through the trie front to back, and their extensions stay nearly sorted."""


def padded_ids(text: TokenText) -> Ids:
    """All ids in one array, with `<s>` and `</s>` around each sentence."""
    bounds = text.offsets + 2 * np.arange(len(text) + 1)
    ordinary = np.ones(bounds[-1], np.bool_)
    ordinary[bounds[:-1]] = ordinary[bounds[1:] - 1] = False
    padded = np.full(bounds[-1], SENTENCE_END_ID, np.int32)
    padded[ordinary] = text.ids
    padded[bounds[:-1]] = SENTENCE_START_ID
    return padded


def score_text(trie: Trie, text: TokenText) -> Floats:
    """The log10 probability of each token and each `</s>`.

    Of a model on disk that would fill much of the memory, one order is held at a time.
    """
    large = belongs_on_disk(len(trie.tokens)) and is_mapped(trie.tokens)
    cramped = large and 2 * _BYTES_PER_NODE * len(trie.tokens) + RUNTIME_BYTES > memory_limit()

    def score(block: TokenText) -> Floats:
        padded = padded_ids(block)
        step = trie.first_child, trie.log10_backoff, trie.tokens, trie.log10_probability
        steps = [step] * (len(trie.level_starts) - 2)
        scores = _score(padded, padded + 1, trie.log10_probability, steps, cramped)
        return scores.compress(padded != SENTENCE_START_ID)

    blocks = text.blocks(_BLOCK_UNITS)
    return np.concatenate(list(map(score, blocks) if cramped else ordered_map(score, blocks)))


def score_padded(levels: Sequence[Level], padded: Ids) -> Floats:
    """The same for each position of a stream, from levels that are not yet joined."""
    steps = [
        (lower.first_child, lower.log10_backoff, level.tokens, level.log10_probability)
        for lower, level in pairwise(levels)
    ]
    return _score(padded, padded, levels[0].log10_probability, steps)


def _score(
    padded: Ids,
    unigrams: Ids,
    log10_probability: Weights,
    steps: Sequence[tuple[Ids, Weights, Ids, Weights]],
    releases: bool = False,
) -> Floats:
    scores = log10_probability[unigrams].astype(np.float64)
    matches = unigrams[:-1].astype(np.int64) << 32 | np.arange(len(padded) - 1)
    for order, step in enumerate(steps, 1):
        if order in _SORTED_ORDERS:
            matches.sort()
        matches = matches[: _lengthen_matches(padded, matches, scores, *step)]
        if releases:
            release(*step)
    return scores


@kernel
def _lengthen_matches(
    padded: Ids,
    matches: Offsets,
    scores: Floats,
    first_child: Ids,
    log10_backoff: Weights,
    child_tokens: Ids,
    child_log10_probability: Weights,
) -> int:
    """Extend each match by the next unit and rescore that. Gives how many still match.

    A match is an n-gram's node in the high 32 bits, and the position of its end in the low ones.
    """
    positions, contexts, candidates, widths, undecided = np.empty((5, BATCH), np.uint32)
    wanted, kept = np.empty(BATCH, np.int32), 0
    for start in range(0, len(matches), BATCH):
        size = 0
        for match in matches[start : start + BATCH]:
            context, position = match >> 32, (match & 0xFFFFFFFF) + 1
            positions[size], contexts[size] = position, context
            prefetch(first_child, context)
            prefetch(padded, position)
            goes_on = position < len(padded) and padded[position] != SENTENCE_START_ID
            size += goes_on and context < len(log10_backoff)
        for search in range(size):
            first, end = children_of(first_child, child_tokens, contexts[search])
            candidates[search], widths[search] = first, end - first
            wanted[search] = padded[positions[search]]
        narrow_together(wanted[:size], child_tokens, candidates, widths, undecided)
        for search in range(size):
            prefetch(child_log10_probability, candidates[search])
            prefetch(scores, positions[search])
        for search in range(size):
            position, node = positions[search], candidates[search]
            if widths[search] and child_tokens[node] == wanted[search]:
                scores[position] = child_log10_probability[node]
                matches[kept] = np.int64(node) << 32 | position
                kept += 1
            else:
                scores[position] += log10_backoff[contexts[search]]
    return kept
