"""Scoring a whole text, one order at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.compiled import kernel
from corpora.support.parallel import ordered_map
from corpora.tokens import Floats, Ids, TokenText
from lm_builder.ngram.trie import ABSENT, Level, Trie, Weights, find_child

_BLOCK_UNITS = 1 << 16


def padded_ids(text: TokenText) -> Ids:
    """All ids in one array, with `<s>` and `</s>` around each sentence."""
    bounds = text.offsets + 2 * np.arange(len(text) + 1)
    ordinary = np.ones(bounds[-1], np.bool_)
    ordinary[bounds[:-1]] = ordinary[bounds[1:] - 1] = False
    padded = np.full(bounds[-1], SENTENCE_END_ID, np.int32)
    padded[ordinary] = text.ids
    padded[bounds[:-1]] = SENTENCE_START_ID
    return padded


def sentence_blocks(text: TokenText, units: int) -> Iterator[TokenText]:
    """A text in one or more parts of about so many units."""
    cuts = text.offsets.searchsorted(np.arange(units, len(text.ids), units))
    for first, last in pairwise([0, *cuts.tolist(), len(text)]):
        offsets = text.offsets[first : last + 1]
        yield TokenText(text.vocabulary, text.ids[offsets[0] : offsets[-1]], offsets - offsets[0])


def score_text(trie: Trie, text: TokenText) -> Floats:
    """The log10 probability of each token and each `</s>`."""

    def score(block: TokenText) -> Floats:
        padded = padded_ids(block)
        nodes = padded + np.int32(1)
        scores = trie.log10_probability[nodes].astype(np.float64)
        for _ in trie.level_starts[2:]:
            _lengthen_matches(
                padded, nodes, scores, trie.first_child, trie.log10_backoff, trie.tokens,
                trie.log10_probability,
            )  # fmt: skip
        return scores.compress(padded != SENTENCE_START_ID)

    return np.concatenate(list(ordered_map(score, sentence_blocks(text, _BLOCK_UNITS))))


def score_padded(levels: Sequence[Level], padded: Ids) -> Floats:
    """The same for each position of a stream, from levels that are not yet joined."""
    scores = levels[0].log10_probability[padded].astype(np.float64)
    nodes = padded.copy()
    for lower, level in pairwise(levels):
        _lengthen_matches(
            padded, nodes, scores, lower.first_child, lower.log10_backoff, level.tokens,
            level.log10_probability,
        )  # fmt: skip
    return scores


@kernel
def _lengthen_matches(
    padded: Ids,
    nodes: Ids,
    scores: Floats,
    first_child: Ids,
    log10_backoff: Weights,
    child_tokens: Ids,
    child_log10_probability: Weights,
) -> None:
    """Move `nodes`, the n-grams that end at each position, up one order, and rescore."""
    contexts = len(log10_backoff)
    for position in range(len(padded) - 1, -1, -1):
        nodes[position] = ABSENT
        if padded[position] == SENTENCE_START_ID or not 0 <= nodes[position - 1] < contexts:
            continue
        context = nodes[position - 1]
        node = find_child(first_child, child_tokens, context, padded[position])
        if node == ABSENT:
            scores[position] += log10_backoff[context]
        else:
            scores[position] = child_log10_probability[node]
            nodes[position] = node
