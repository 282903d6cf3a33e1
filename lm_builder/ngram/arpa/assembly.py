"""Building a trie from n-grams that come in any order, perhaps without their prefixes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from corpora.compiled import kernel
from corpora.reserved import SENTENCE_START_ID
from corpora.tokens import Ids, offsets_of
from lm_builder.ngram.scoring import score_padded
from lm_builder.ngram.trie import ABSENT, Level, Weights, find_child, parents_of

_NO_CHILDREN = np.zeros(0, np.int32)


class RepeatedNgramError(Exception):
    """An n-gram is listed twice. The arguments are its unit ids."""


def find_nodes(levels: Sequence[Level], ngrams: Ids) -> Ids:
    """The node of each row of `ngrams`, or `ABSENT`."""
    nodes = ngrams[:, 0].copy()
    for place, (lower, level) in enumerate(pairwise(levels[: ngrams.shape[1]]), 1):
        _descend(nodes, ngrams[:, place].copy(), lower.first_child, level.tokens)
    return nodes


@kernel
def _descend(nodes: Ids, tokens: Ids, first_child: Ids, child_tokens: Ids) -> None:
    """Move each node to its child. In a sorted file that is mostly the last one or the next."""
    child = ABSENT
    for row in range(len(nodes)):
        node = nodes[row]
        if node == ABSENT:
            continue
        start, end = first_child[node], first_child[node + 1]
        if not (start <= child < end and child_tokens[child] == tokens[row]):
            child += 1
            if not (start <= child < end and child_tokens[child] == tokens[row]):
                child = find_child(first_child, child_tokens, node, tokens[row])
        nodes[row] = child


def add_level(
    levels: list[Level], parents: Ids, tokens: Ids, probability: Weights, backoff: Weights
) -> None:
    """Sort the n-grams of the next order, and put them on top."""
    steps = np.diff(parents)
    if not np.all((steps > 0) | ((steps == 0) & (tokens[1:] > tokens[:-1]))):
        keys = parents.astype(np.int64) * len(levels[0]) + tokens
        ranking = keys.argsort()
        if len(repeats := np.flatnonzero(np.diff(keys[ranking]) == 0)):
            repeated = ranking[repeats[0]]
            raise RepeatedNgramError(*_ngram_at(levels, parents[repeated]), tokens[repeated])
        tokens, probability, backoff = tokens[ranking], probability[ranking], backoff[ranking]
    first_child = offsets_of(np.bincount(parents, minlength=len(levels[-1])))
    levels[-1] = replace(levels[-1], first_child=first_child.astype(np.int32))
    levels.append(Level(tokens, _NO_CHILDREN, probability, backoff))


def _ngram_at(levels: Sequence[Level], node: int) -> list[int]:
    if len(levels) == 1:
        return [node]
    parent = int(levels[-2].first_child.searchsorted(node, "right")) - 1
    return [*_ngram_at(levels[:-1], parent), levels[-1].tokens[node]]


def restore_prefixes(levels: list[Level], parents: Ids, missing: Ids) -> None:
    """Add the contexts of the `ABSENT` parents, which are the rows of `missing`, and renumber.

    Each gets the probability that backing off gave it and a weight of 1, so no score changes.
    """
    is_absent = parents == ABSENT
    for length in range(2, len(levels) + 1):
        prefixes = missing[:, :length]
        new = np.unique(prefixes[find_nodes(levels, prefixes) == ABSENT], axis=0)
        places = _insert(levels, new)
    parents += places.searchsorted(parents, "right")
    parents[is_absent] = find_nodes(levels, missing)


def _insert(levels: list[Level], ngrams: Ids) -> Ids:
    """Insert sorted n-grams whose own prefixes are there. Returns the nodes that they precede."""
    length, size = ngrams.shape[1], len(levels[0])
    lower, level = levels[length - 2 : length]
    padded = np.append(np.int32(SENTENCE_START_ID), ngrams)
    probability = score_padded(levels[:length], padded)[length::length].clip(None, 0)
    parents = find_nodes(levels, ngrams[:, :-1]).astype(np.int64)
    keys = parents_of(lower.first_child).astype(np.int64) * size + level.tokens
    places: Ids = keys.searchsorted(parents * size + ngrams[:, -1]).astype(np.int32)
    shifts = offsets_of(np.bincount(parents, minlength=len(lower)))
    levels[length - 2] = replace(lower, first_child=(lower.first_child + shifts).astype(np.int32))
    first_child = level.first_child
    levels[length - 1] = Level(
        np.insert(level.tokens, places, ngrams[:, -1]),
        np.insert(first_child, places, first_child[places]) if len(first_child) else first_child,
        np.insert(level.log10_probability, places, probability),
        np.insert(level.log10_backoff, places, 0),
    )
    return places
