"""Building a trie from n-grams that come in any order, perhaps without their prefixes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.cores.parallel import ordered_map
from corpora.support.kernels.compiled import kernel
from corpora.support.kernels.intrinsics import prefetch
from corpora.support.memory.disk_arrays import array_blocks, release
from corpora.tokens import Ids, offsets_of
from lm_builder.ngram.blocks import BLOCK_NODES
from lm_builder.ngram.families import Families, families_of
from lm_builder.ngram.scoring import score_padded
from lm_builder.ngram.searching import descend
from lm_builder.ngram.trie import ABSENT, Level, Weights, parents_of

_NO_CHILDREN = np.zeros(0, np.int32)
_ROWS_AHEAD = 32


class Repeats(NamedTuple):
    """The n-grams of one order that were listed again."""

    number: int
    first: list[int]
    """The unit ids of one of them."""


def find_nodes(levels: Sequence[Level], ngrams: Ids) -> Ids:
    """The node of each row of `ngrams`, or `ABSENT`."""
    nodes = ngrams[:, 0].copy()
    for place, (lower, level) in enumerate(pairwise(levels[: ngrams.shape[1]]), 1):
        descend(nodes, ngrams[:, place].copy(), lower.first_child, level.tokens)
    return nodes


def add_level(
    levels: list[Level], parents: Ids, tokens: Ids, probability: Weights, backoff: Weights
) -> Repeats | None:
    """Sort the n-grams of the next order, and put them on top. Of repeats, the first is kept."""
    blocks = zip(array_blocks(parents), array_blocks(tokens), strict=True)
    families, repeats = families_of(blocks, len(tokens), len(levels[-1])), None
    if not families.as_given:
        probability, backoff, row = _in_place(families, parents, tokens, probability, backoff)
        if row != ABSENT:
            first = [*_ngram_at(levels, parents[row]), tokens[row]]
            repeats = Repeats(len(tokens) - len(families.tokens), first)
    levels[-1] = replace(levels[-1], first_child=families.first_child)
    levels.append(Level(families.tokens, _NO_CHILDREN, probability, backoff))
    return repeats


def _in_place(families: Families, *columns: NDArray[Any]) -> tuple[Weights, Weights, int]:
    """The weights of `add_level`'s n-grams in sorted order, and the first row that is a repeat."""

    def located(block: tuple[NDArray[Any], ...]) -> tuple[Ids, Weights, Weights]:
        parents, tokens, probability, backoff = block
        descend(nodes := parents.copy(), tokens, families.first_child, families.tokens)
        return nodes, probability, backoff

    probability, backoff = (np.full(len(families.tokens), np.nan, np.float32) for _ in range(2))
    first_repeat, done = ABSENT, 0
    for block in ordered_map(located, _row_blocks(columns)):
        row = _place_weights(*block, probability, backoff)
        if first_repeat == ABSENT and row != ABSENT:
            first_repeat = done + row
        done += len(block[0])
    release(*columns)
    return probability, backoff, first_repeat


def _row_blocks(columns: Sequence[NDArray[Any]]) -> Iterator[tuple[NDArray[Any], ...]]:
    for start in range(0, len(columns[0]), BLOCK_NODES):
        yield tuple(column[start : start + BLOCK_NODES] for column in columns)
        release(*columns)


@kernel
def _place_weights(
    nodes: Ids, probability: Weights, backoff: Weights, probabilities: Weights, backoffs: Weights
) -> int:
    """Fill the nodes that have no weights yet. Returns the first row whose node has."""
    first_repeat = ABSENT
    for row, node in enumerate(nodes):
        coming = nodes[min(row + _ROWS_AHEAD, len(nodes) - 1)]
        prefetch(probabilities, coming)
        prefetch(backoffs, coming)
        if np.isnan(probabilities[node]):
            probabilities[node], backoffs[node] = probability[row], backoff[row]
        elif first_repeat == ABSENT:
            first_repeat = row
    return first_repeat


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
