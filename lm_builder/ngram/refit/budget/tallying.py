"""Counting a graph's n-grams in a text, in shards of neighbouring sentences."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.cores.parallel import ordered_map
from corpora.support.kernels.compiled import kernel
from corpora.support.kernels.intrinsics import count_ones
from corpora.tokens import Ids, Offsets, TokenText
from lm_builder.ngram.refit.budget.candidates import load_candidates
from lm_builder.ngram.refit.budget.ngram_table import (
    NODE,
    TABLE_BYTES_PER_NODE,
    empty_table,
    expect_search,
    fill_table,
    slot_of,
)
from lm_builder.ngram.refit.smoothing.evidence import STRETCHES, Tally
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.trie import ROOT

TALLYING_BYTES_PER_NODE = TABLE_BYTES_PER_NODE + 32
_BLOCK_UNITS = 1 << 18
_BATCH = 256


def tally_shard(candidates: Path, text: TokenText, stretches: range, folder: Path) -> None:
    """Count in some of the text's stretches."""
    graph = load_candidates(candidates)
    table, suffix, order = empty_table(graph.ngrams), graph.suffix, len(graph.level_slices)
    fill_table(table, graph.parent, graph.tokens, graph.level_starts[1])
    del graph
    first, end = (_first_sentence(text, stretch) for stretch in (stretches.start, stretches.stop))
    # For each node its count, and a bit for each stretch that holds it.
    tallies = np.zeros((len(suffix), 2), np.int64)
    position = int(text.offsets[first]) + 2 * first
    blocks = map(padded_ids, text.part(first, end).blocks(_BLOCK_UNITS))
    for nodes in ordered_map(partial(_longest, table, order), blocks):
        _count(nodes, position, len(text.ids) + 2 * len(text), stretches.stop - 1, tallies)
        position += len(nodes)
    del table
    counts, spread = _with_suffixes(tallies, suffix)
    np.save(folder / "counts.npy", counts.astype(np.min_scalar_type(counts.max())))
    np.save(folder / "stretches.npy", spread)


def summed_tally(folders: Sequence[Path]) -> Tally:
    """What the shards of one text counted."""
    first, *others = folders
    counts = np.load(first / "counts.npy").astype(np.int64)
    stretches = np.load(first / "stretches.npy")
    for folder in others:
        np.add(counts, np.load(folder / "counts.npy"), out=counts, casting="unsafe")
        stretches += np.load(folder / "stretches.npy")
    return Tally(counts, stretches)


def _first_sentence(text: TokenText, stretch: int) -> int:
    """The first that starts in a stretch or after it."""
    total = len(text.ids) + 2 * len(text)

    def stretch_of(sentence: int) -> int:
        return (int(text.offsets[sentence]) + 2 * sentence) * STRETCHES // total

    return bisect_left(range(len(text)), stretch, key=stretch_of)


@kernel
def _longest(table: Ids, order: int, padded: Ids) -> Ids:
    """The longest stored n-gram that ends at each position."""
    nodes = padded + np.int32(1)
    ends, matches = np.arange(len(padded), dtype=np.uint32), len(padded)
    contexts = np.empty(len(padded), np.int32)
    for _ in range(order - 1):
        # A graph holds every prefix and suffix, so it takes two neighbouring matches to grow one.
        tries, previous = 0, ends[0]
        for match in range(1, matches):
            end = ends[match]
            ends[tries], contexts[tries] = end, nodes[previous]
            tries += (end == previous + 1) & (padded[end] != SENTENCE_START_ID)
            previous = end
        matches = 0
        for start in range(0, tries, _BATCH):
            batch = range(start, min(start + _BATCH, tries))
            for one in batch:
                expect_search(table, contexts[one], padded[ends[one]])
            for one in batch:
                end = ends[one]
                node = table[slot_of(table, contexts[one], padded[end]), NODE]
                nodes[end], ends[matches] = max(nodes[end], node), end
                matches += node != ROOT
        if not matches:
            break
    return nodes


@kernel
def _count(nodes: Ids, position: int, total: int, last_stretch: int, tallies: Offsets) -> None:
    start = 0
    while start < len(nodes):
        stretch = (position + start) * STRETCHES // total
        end = -(-(stretch + 1) * total // STRETCHES) - position
        bit = 1 << min(stretch, last_stretch)
        for node in nodes[start:end]:
            tallies[np.uint32(node), 0] += 1
            tallies[np.uint32(node), 1] |= bit
        start = end


@kernel
def _with_suffixes(tallies: Offsets, suffix: Ids) -> tuple[Offsets, NDArray[np.uint8]]:
    """Where an n-gram occurs its suffix does too. Gives the counts, and the stretches counted."""
    counts, spread = np.zeros(len(suffix), np.int64), np.zeros(len(suffix), np.uint8)
    for node in range(len(suffix) - 1, ROOT, -1):
        counts[node], bits = tallies[node, 0], tallies[node, 1]
        tallies[suffix[node], 0] += counts[node]
        tallies[suffix[node], 1] |= bits
        spread[node] = count_ones(np.uint64(bits))
    return counts, spread
