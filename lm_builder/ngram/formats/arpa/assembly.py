"""Building a trie from n-grams that come in any order, perhaps without their prefixes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpora.reserved import SENTENCE_START_ID
from corpora.support.compiled import kernel
from corpora.support.parallel import ordered_map
from corpora.tokens import Ids, offsets_of
from lm_builder.ngram.scoring import score_padded
from lm_builder.ngram.trie import ABSENT, Level, Weights, parents_of

_NO_CHILDREN = np.zeros(0, np.int32)
_AS_BEFORE = 2**32 - 1


class Repeats(NamedTuple):
    """The n-grams of one order that were listed again."""

    number: int
    first: list[int]
    """The unit ids of one of them."""


def find_nodes(levels: Sequence[Level], ngrams: Ids) -> Ids:
    """The node of each row of `ngrams`, or `ABSENT`."""
    nodes = ngrams[:, 0].copy()
    for place, (lower, level) in enumerate(pairwise(levels[: ngrams.shape[1]]), 1):
        _descend(nodes, ngrams[:, place].copy(), lower.first_child, level.tokens)
    return nodes


@kernel
def _descend(nodes: Ids, tokens: Ids, first_child: Ids, child_tokens: Ids) -> None:
    """Move each node to its child, or to `ABSENT`.

    The binary searches take their steps in turns and without branches, so that their cache
    misses overlap. A row like the one before it, as most are in a sorted file, needs none.
    """
    low, size = np.empty(len(nodes), np.uint32), np.empty(len(nodes), np.uint32)
    searching, count = np.empty(len(nodes), np.uint32), 0
    last_node = last_token = ABSENT
    for row in range(len(nodes)):
        node = nodes[row]
        is_new = (node != last_node) | (tokens[row] != last_token)
        last_node, last_token = node, tokens[row]
        # An absent node gets an empty range.
        start, end = first_child[max(node, 0)], first_child[node + 1]
        low[row], size[row] = start if is_new else _AS_BEFORE, end - start
        searching[count] = row
        count += is_new & (size[row] > 1)
    while count:
        turns, count = count, 0
        for turn in range(turns):
            search = searching[turn]
            half = size[search] >> np.uint32(1)
            low[search] += half * (child_tokens[low[search] + half] <= tokens[search])
            size[search] -= half
            searching[count] = search
            count += size[search] > 1
    for row in range(len(nodes)):
        if low[row] == _AS_BEFORE:
            nodes[row] = nodes[row - 1]
        else:
            nodes[row] = low[row] if size[row] and child_tokens[low[row]] == tokens[row] else ABSENT


def add_level(
    levels: list[Level], parents: Ids, tokens: Ids, probability: Weights, backoff: Weights
) -> Repeats | None:
    """Sort the n-grams of the next order, and put them on top. Of repeats, the first is kept."""
    first_child = _run_starts(parents, len(levels[-1]))
    steps = np.diff(parents)
    if not np.all((steps > 0) | ((steps == 0) & (tokens[1:] > tokens[:-1]))):
        ranking = np.arange(len(tokens), dtype=np.int32)
        ranking = _stable_sort(ranking, tokens, _run_starts(tokens, len(levels[0])))
        ranking = _stable_sort(ranking, parents, first_child.copy())
        parents, tokens = ordered_map(lambda ids: ids.take(ranking), (parents, tokens))
        probability, backoff = ordered_map(
            lambda weights: weights.take(ranking), (probability, backoff)
        )
        repeats = np.flatnonzero((parents[1:] == parents[:-1]) & (tokens[1:] == tokens[:-1]))
        if len(repeats):
            first = [*_ngram_at(levels, parents[repeats[0]]), tokens[repeats[0]]]
            kept = np.delete(np.arange(len(tokens)), repeats + 1)
            add_level(levels, parents[kept], tokens[kept], probability[kept], backoff[kept])
            return Repeats(len(repeats), first)
    levels[-1] = replace(levels[-1], first_child=first_child)
    levels.append(Level(tokens, _NO_CHILDREN, probability, backoff))
    return None


@kernel
def _run_starts(keys: Ids, key_count: int) -> Ids:
    """Where each key's run would start if the keys were sorted, and where the last would end."""
    starts = np.empty(key_count + 1, np.int32)
    starts[:] = 0
    for index in range(len(keys)):
        starts[keys[index] + 1] += 1
    for key in range(key_count):
        starts[key + 1] += starts[key]
    return starts


@kernel
def _stable_sort(ranking: Ids, keys: Ids, cursors: Ids) -> Ids:
    """Sort indices by their keys. `cursors` comes as the starts of the runs, and is used up."""
    result = np.empty(len(ranking), np.int32)
    for index in range(len(ranking)):
        key = keys[ranking[index]]
        result[cursors[key]] = ranking[index]
        cursors[key] += 1
    return result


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
