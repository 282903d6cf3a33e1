"""Joining the best n-grams of all shards into one graph, with their prefixes and suffixes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids, Offsets, offsets_of
from lm_builder.ngram.refit.budget.limits import RANKS, Wanted, check_candidates
from lm_builder.ngram.refit.budget.ngram_table import (
    NODE,
    empty_table,
    expect_search,
    insert,
    slot_of,
)
from lm_builder.ngram.refit.budget.ranking import Ranked
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.trie import MAX_ORDER, ROOT, check_size

JOINING_BYTES_PER_NODE = 48
_BATCH = 64


class _Entered(NamedTuple):
    """The nodes in the order of their entry, with room for more, and the table that finds them."""

    table: Ids
    tokens: Ids
    parent: Ids
    suffix: Ids
    lengths: NDArray[np.uint8]


def most_nodes(shards: Sequence[Ranked], wanted: Wanted, units: int, order: int) -> int:
    """The size that the graph can reach."""
    ngrams = _ngrams_by_rank(shards)
    least_rank = wanted.least_rank(ngrams)
    found = int(ngrams[least_rank:].sum())
    # Ranks that are whole bring their own prefixes and suffixes.
    is_closed = found < wanted.most and len(shards) == 1
    return 1 + max(min(units + found * (1 if is_closed else order), wanted.most), units)


def join_candidates(
    shards: Sequence[Ranked], wanted: Wanted, units: int, order: int, folder: Path
) -> None:
    """Take n-grams from the highest rank down until the graph is full, and save it."""
    room = most_nodes(shards, wanted, units, order)
    check_size(room)
    check_candidates(room - 1)
    tokens, parent, suffix = (np.zeros(room, np.int32) for _ in range(3))
    lengths, size = np.zeros(room, np.uint8), 1 + units
    tokens[1:size], lengths[1:size] = np.arange(units), 1
    entered = _Entered(empty_table(room), tokens, parent, suffix, lengths)
    ranks = RANKS - wanted.least_rank(_ngrams_by_rank(shards))
    of_ranks = zip(range(ranks), *(shard.of_each_rank() for shard in shards), strict=False)
    for _, *of_shards in of_ranks:
        for listed in of_shards:
            size = _enter(listed, entered, size)
    del entered
    starts, new_node, old_node = _trie_order(tokens[:size], parent[:size], lengths[:size], order)
    np.save(folder / "level_starts.npy", starts)
    np.save(folder / "tokens.npy", tokens[old_node])
    np.save(folder / "parent.npy", new_node[parent[old_node]])
    np.save(folder / "suffix.npy", new_node[suffix[old_node]])


def load_candidates(folder: Path) -> Graph:
    """The graph, with no weights yet."""
    names = "level_starts", "tokens", "parent", "suffix"
    starts, tokens, parent, suffix = (np.load(folder / f"{name}.npy") for name in names)
    return Graph(starts, tokens, parent, suffix, np.zeros(len(tokens)), np.zeros(len(tokens)))


def _ngrams_by_rank(shards: Sequence[Ranked]) -> Offsets:
    return np.asarray(np.sum([shard.ngrams_by_rank() for shard in shards], 0))


def _trie_order(
    tokens: Ids, parent: Ids, lengths: NDArray[np.uint8], order: int
) -> tuple[Offsets, Ids, Ids]:
    """Where each order starts, the new number of each node, and the old one of each."""
    new_node, old_node = np.zeros((2, len(tokens)), np.int32)
    sizes = [1]
    for length in range(1, order + 1):
        nodes, start = np.flatnonzero(lengths == length).astype(np.int32), sum(sizes)
        keys = new_node[parent[nodes]].astype(np.int64)
        keys <<= 32
        keys |= tokens[nodes]
        old_node[start : start + len(nodes)] = nodes = nodes[np.argsort(keys)]
        new_node[nodes] = np.arange(start, start + len(nodes), dtype=np.int32)
        sizes.append(len(nodes))
    return offsets_of(sizes)[1:], new_node, old_node


@kernel
def _enter(listed: Ids, entered: _Entered, size: int) -> int:
    """Add n-grams while there is room, each after its prefix and its suffix. Gives the new size."""
    lacking, first = np.empty(MAX_ORDER, np.int32), 0
    nodes, places, ends = np.empty((3, _BATCH), np.int64)
    while first < len(listed) and size < len(entered.tokens):
        count = 0
        while count < _BATCH and first < len(listed):
            nodes[count], places[count] = listed[first + 1] + 1, first + 2
            ends[count] = first = first + listed[first] + 1
            count += 1
        _follow_known_prefixes(listed, entered.table, nodes[:count], places, ends)
        for ngram in range(count):
            rest = listed[places[ngram] : ends[ngram]]
            size = _extend(nodes[ngram], rest, entered, size, lacking)
    return size


@lean_kernel
def _extend(node: int, units: Ids, entered: _Entered, size: int, lacking: Ids) -> int:
    """`_enter` for the one n-gram that goes on from `node` with `units`. `lacking` is scratch."""
    table, tokens, parent, suffix, lengths = entered
    for token in units:
        context, missing = node, 0
        while context != ROOT:
            node = table[slot_of(table, context, token), NODE]
            if node != ROOT:
                break
            lacking[missing], context, node = context, suffix[context], token + 1
            missing += 1
        for context in lacking[:missing][::-1]:
            if size == len(tokens):
                return size
            insert(table, context, token, size)
            tokens[size], parent[size], suffix[size] = token, context, node
            lengths[size] = lengths[context] + 1
            node, size = size, size + 1
    return size


@kernel
def _follow_known_prefixes(
    listed: Ids, table: Ids, nodes: Offsets, places: Offsets, ends: Offsets
) -> None:
    """Advance each node and place as far as the table leads, in turns so that the waits overlap."""
    going, count = np.arange(len(nodes)), len(nodes)
    while count:
        turns, count = count, 0
        for ngram in going[:turns]:
            if places[ngram] < ends[ngram]:
                expect_search(table, nodes[ngram], listed[places[ngram]])
                going[count], count = ngram, count + 1
        turns, count = count, 0
        for ngram in going[:turns]:
            node = table[slot_of(table, nodes[ngram], listed[places[ngram]]), NODE]
            if node != ROOT:
                nodes[ngram], places[ngram] = node, places[ngram] + 1
                going[count], count = ngram, count + 1
