"""Turning the counts of each order into probabilities and back-off weights."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.cores.parallel import ordered_map
from corpora.support.kernels.compiled import inline_kernel
from corpora.support.kernels.lean_kernels import lean_vector_kernel
from corpora.support.kernels.logarithm import vector_log
from corpora.support.memory.disk_arrays import Column
from corpora.tokens import Floats, Ids, Mask, Offsets, offsets_of
from lm_builder.ngram.counting.counted import CountedOrder
from lm_builder.ngram.counting.shelves import Shelf
from lm_builder.ngram.counting.spooled_trie import SpooledTrie
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.estimate.discounts import Discounts
from lm_builder.ngram.estimate.suffixes import Dealt, SuffixSorter, cuts
from lm_builder.ngram.trie import NEVER, WEIGHT_SCALE, Weights

_Sizes = Shelf | Offsets


class _Families(NamedTuple):
    """A block of contexts with their children."""

    contexts: slice
    first_child: Offsets
    """Counted from the start of the order."""
    left_sizes: NDArray[np.integer]
    lefts: slice


class _Smoothed(NamedTuple):
    """The next part of each array of the trie, and what the next order needs of it."""

    first_child: Ids
    log10_backoff: Weights
    tokens: Ids
    log10_probability: Weights
    dealt: Dealt | None


class Interpolator:
    """Builds a trie from the unigrams up. Each order completes the one below it."""

    def __init__(self, counts: Offsets, kept: Mask, discounts: Discounts, workspace: Workspace):
        """Start with the unigrams that are `kept`."""
        self._workspace, self._kept = workspace, kept
        self._new_ids = None if kept.all() else np.cumsum(kept, dtype=np.int32) - np.int32(1)
        units = int(np.count_nonzero(kept))
        probabilities, log10_probability, _ = _interpolated(
            np.array([0, units]), counts[kept], counts[~kept].sum(keepdims=True), discounts,
            np.full(units, 1 / (units - 1), np.float32),
        )  # fmt: skip
        log10_probability[SENTENCE_START_ID] = NEVER
        self._unigram_probabilities = probabilities
        self._suffix_probabilities: Column | None = None
        self._trie = SpooledTrie(workspace)
        root, tokens = np.ones(1, np.int32), np.arange(units, dtype=np.int32)
        self._append(_Smoothed(root, np.zeros(1, np.float32), tokens, log10_probability, None))
        self._trie.level_starts.append(len(self._trie.tokens))

    def add_bigrams(self, counted: CountedOrder, first_units: Shelf, discounts: Discounts) -> None:
        """Take in order 2, whose families may come in several parts and omit unseen units."""
        units = first_units[:]

        def by_unit(shelf: Shelf) -> Offsets:
            sums = np.zeros(len(self._kept), np.int64)
            np.add.at(sums, units[: len(shelf)], shelf[:].astype(np.int64))
            return sums[self._kept]

        self._add(counted, by_unit(counted.family_sizes), by_unit(counted.pruned_counts), discounts)

    def add_order(self, counted: CountedOrder, discounts: Discounts) -> None:
        """Take in the next order above 2."""
        self._add(counted, counted.family_sizes, counted.pruned_counts, discounts)

    def finished(self) -> SpooledTrie:
        """The trie, once its top order is in."""
        self._trie.first_child.append([len(self._trie.tokens)])
        return self._trie

    def _add(
        self, counted: CountedOrder, sizes: _Sizes, pruned: _Sizes, discounts: Discounts
    ) -> None:
        sorter = None
        if len(counted.lefts):
            sorter = SuffixSorter(counted.lefts, len(self._kept), self._workspace)
        smooth = partial(self._smooth, counted, pruned, discounts, sorter)
        for block in ordered_map(smooth, self._families(sizes, counted.left_sizes)):
            self._append(block)
            if sorter and block.dealt:
                sorter.add(block.dealt)
        self._trie.level_starts.append(len(self._trie.tokens))
        self._suffix_probabilities = sorter.probabilities() if sorter else None

    def _append(self, block: _Smoothed) -> None:
        self._trie.first_child.append(block.first_child)
        self._trie.log10_backoff.append(block.log10_backoff)
        self._trie.tokens.append(block.tokens)
        self._trie.log10_probability.append(block.log10_probability)

    def _families(self, sizes: _Sizes, left_sizes: Shelf) -> Iterator[_Families]:
        children = lefts = 0
        for block in self._workspace.blocks(len(sizes)):
            offsets = offsets_of(sizes[block])
            offsets += children
            children = int(offsets[-1])
            for first, end in pairwise(cuts(offsets, self._workspace.block_rows // 2)):
                own = left_sizes[offsets[first] : offsets[end]]
                span = slice(lefts, lefts := lefts + int(own.sum()))
                contexts = slice(block.start + first, block.start + end)
                yield _Families(contexts, offsets[first : end + 1], own, span)

    def _smooth(
        self,
        counted: CountedOrder,
        pruned: _Sizes,
        discounts: Discounts,
        sorter: SuffixSorter | None,
        families: _Families,
    ) -> _Smoothed:
        contexts, first_child, left_sizes, lefts = families
        block = slice(first_child[0], first_child[-1])
        tokens = counted.tokens[block].astype(np.int32)
        if self._new_ids is not None:
            tokens = self._new_ids[tokens]
        if self._suffix_probabilities is None:
            suffix_probabilities = self._unigram_probabilities[tokens]
        else:
            suffix_probabilities = self._suffix_probabilities[block]
        probabilities, log10_probability, log10_backoff = _interpolated(
            first_child, counted.counts[block], pruned[contexts], discounts, suffix_probabilities
        )
        nodes = first_child[:-1].astype(np.int32) + np.int32(self._trie.level_starts[-1])
        dealt = sorter.deal(probabilities, left_sizes, lefts) if sorter else None
        return _Smoothed(nodes, log10_backoff, tokens, log10_probability, dealt)


def _interpolated(
    first_child: Offsets,
    counts: NDArray[np.integer],
    pruned: NDArray[np.integer],
    discounts: Discounts,
    suffix_probabilities: Weights,
) -> tuple[Weights, Weights, Weights]:
    """Each child's probability and its log10, and each context's log10 back-off weight."""
    probabilities, backoffs = np.empty(len(counts), np.float32), np.empty(len(first_child) - 1)
    _interpolate(
        first_child, counts.astype(np.int64), pruned.astype(np.int64), np.array([0, *discounts]),
        suffix_probabilities, probabilities, backoffs,
    )  # fmt: skip
    logs = np.empty_like(probabilities), np.empty_like(backoffs, np.float32)
    _take_logs(probabilities, backoffs, *logs)
    return probabilities, *logs


@lean_vector_kernel
def _interpolate(
    first_child: Offsets,
    counts: Offsets,
    pruned: Offsets,
    discounts: Floats,
    suffix_probabilities: Weights,
    probabilities: Weights,
    backoffs: Floats,
) -> None:
    """Discount the children of each context, and share out what that frees by the order below.

    A pruned child frees its whole count.
    """
    for context in range(len(backoffs)):
        first = np.uint64(first_child[context] - first_child[0])
        end = np.uint64(first_child[context + 1] - first_child[0])
        total = freed = float(pruned[context]) if len(pruned) else 0.0
        for child in range(first, end):
            total += counts[child]
            freed += discounts[np.uint64(min(counts[child], 3))]
        if not total:
            total = freed = 1.0
        backoffs[context] = freed / total
        for child in range(first, end):
            own = counts[child] - discounts[np.uint64(min(counts[child], 3))]
            probabilities[child] = (own + freed * suffix_probabilities[child]) / total


@lean_vector_kernel
def _take_logs(
    probabilities: Weights, backoffs: Floats, log10_probabilities: Weights, log10_backoffs: Weights
) -> None:
    for index in range(len(probabilities)):
        log10_probabilities[index] = _rounded_log10(probabilities[index])
    for index in range(len(backoffs)):
        log10_backoffs[index] = _rounded_log10(backoffs[index])


@inline_kernel
def _rounded_log10(probability: float) -> float:
    """Rounded as in an ARPA file, so that a saved model scores exactly like this one."""
    scaled = vector_log(np.float64(probability)) * (WEIGHT_SCALE / math.log(10))
    return min(float(np.rint(scaled)) / WEIGHT_SCALE, 0.0)
