"""Interpolated modified Kneser-Ney estimation, with the same result as `lmplz`."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED, SENTENCE_START_ID
from corpora.support.compiled import inline_kernel, kernel
from corpora.support.errors import InputError
from corpora.support.parallel import ordered_map
from corpora.support.progress import log, progress
from corpora.tokens import Floats, Ids, Offsets, TokenText
from lm_builder.ngram.counting.counts import CountedOrder, count_orders
from lm_builder.ngram.counting.spooled_trie import SpooledTrie
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.counting.windows import UnitStream
from lm_builder.ngram.estimate.count_pruning import check_pruning_counts
from lm_builder.ngram.estimate.discounts import FALLBACK_DISCOUNTS, Discounts, closed_form_discounts
from lm_builder.ngram.estimate.last_ngram import last_ngram_counts
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import MAX_NODES, MAX_ORDER, NEVER, WEIGHT_SCALE, Weights, check_size

Mask = NDArray[np.bool_]
_TALLIED_COUNTS = 4


def estimate(
    text: TokenText, order: int, prune: Sequence[int] = (), memory: int | None = None
) -> NgramModel:
    """Estimate a model over exactly `text.vocabulary`.

    `prune` drops n-grams seen at most so often: one count an order, and the last repeats.
    Unigrams always stay. Beyond `memory` bytes, counts and the model itself go to temporary files.
    """
    check_order_and_pruning(order, prune)
    workspace = Workspace.within(memory, order, len(text.ids))
    model = estimate_stream(UnitStream.of(text, workspace), text.vocabulary, order, prune)
    return model if memory else NgramModel(model.units, model.trie)


def check_order_and_pruning(order: int, prune: Sequence[int]) -> None:
    """Refuse settings that give no model."""
    if not 1 <= order <= MAX_ORDER:
        raise InputError(f"the order must be from 1 to {MAX_ORDER}, not {order}")
    check_pruning_counts(prune)


def estimate_stream(
    stream: UnitStream,
    units: Sequence[str],
    order: int,
    prune: Sequence[int] = (),
    prune_units: bool = False,
) -> NgramModel:
    """Estimate a model whose arrays stay in the stream's workspace.

    With `prune_units`, the first count of `prune` removes units from the vocabulary.
    """
    thresholds = [min(count, MAX_NODES) for count in prune] or [0]
    thresholds += thresholds[-1:] * order
    kept_units = stream.unit_counts > (thresholds[0] if prune_units and thresholds[0] else -1)
    kept_units[: len(RESERVED)] = True
    smoother = _Smoother(stream.workspace, kept_units)
    miscounted = last_ngram_counts(stream, order)
    fallbacks = []
    with progress("Estimating n-grams", order) as bar:
        for length, counted in enumerate(count_orders(stream, order), 1):
            discounts = closed_form_discounts(_count_of_counts(counted, miscounted.get(length)))
            if discounts is None:
                fallbacks.append(str(length))
            smoother.add_order(
                counted, discounts or FALLBACK_DISCOUNTS, thresholds[length - 1], length == order
            )
            bar.advance()
    if fallbacks:
        log.info(
            f"The counts of order {', '.join(fallbacks)} give no discounts, as is usual with "
            "little text or few units: falling back to 0.5, 1 and 1.5 there."
        )
    kept = units if kept_units.all() else list(compress(units, kept_units))
    return NgramModel(kept, smoother.trie)


def _adjusted(counts: Ids, left_counts: Ids) -> Ids:
    """The number of left units; the raw count where none are counted: after `<s>`, or on top."""
    return np.where(left_counts, left_counts, counts)


def _count_of_counts(counted: CountedOrder, miscounted: tuple[int, int] | None) -> list[int]:
    """How many n-grams have the adjusted counts 1, 2, 3 and 4."""

    def tally(counts: Ids) -> Offsets:
        return np.array([np.count_nonzero(counts == k + 1) for k in range(_TALLIED_COUNTS)])

    def tally_block(block: slice) -> Offsets:
        return tally(_adjusted(counted.counts(block), counted.left_counts(block)))

    total = np.zeros(_TALLIED_COUNTS, np.int64)
    for part in ordered_map(tally_block, counted.buckets.workspace.blocks(len(counted))):
        total += part
    if miscounted:
        raw, adjusted = miscounted
        total += tally(np.array(raw)) - tally(np.array(adjusted))
    return list(total.tolist())


class _Smoothed(NamedTuple):
    """Two arrays over kept contexts, two over their kept children, two over all children."""

    first_child: Ids
    log10_backoff: Weights
    tokens: Ids
    log10_probability: Weights
    probability: Weights
    kept: Mask


class _Smoother:
    """Turns the counts of each order into n-grams, and completes their contexts."""

    def __init__(self, workspace: Workspace, kept_units: Mask):
        self.trie = SpooledTrie(workspace)
        self._at_unigrams = True
        self._workspace = workspace
        self._kept_units = kept_units
        self._new_ids = np.cumsum(kept_units, dtype=np.int32) - np.int32(1)
        self._kept_contexts = workspace.column(np.bool_)
        self._kept_contexts.append([True])
        self._suffix_probabilities = workspace.column(np.float32)
        self._suffix_probabilities.append(np.full(len(kept_units), 1 / (kept_units.sum() - 1)))

    def add_order(
        self, counted: CountedOrder, discounts: Discounts, threshold: int, is_top: bool
    ) -> None:
        """Take in the next order."""
        workspace, trie = self._workspace, self.trie
        probabilities, kept_ngrams = workspace.column(np.float32), workspace.column(np.bool_)
        smooth = partial(self._smooth, counted, np.array([0, *discounts]), threshold)
        for block in ordered_map(smooth, workspace.families(counted.first_sibling)):
            check_size(len(trie.tokens) + len(block.tokens))
            trie.first_child.append(block.first_child + len(trie.tokens))
            trie.log10_backoff.append([0] if self._at_unigrams else block.log10_backoff)
            trie.tokens.append(block.tokens)
            trie.log10_probability.append(block.log10_probability)
            if not is_top:
                probabilities.append(block.probability)
                kept_ngrams.append(block.kept)
        trie.level_starts.append(len(trie.tokens))
        self._at_unigrams = False
        if is_top:
            trie.first_child.append([len(trie.tokens)])
        else:
            self._kept_contexts = kept_ngrams
            self._suffix_probabilities = counted.pass_up(probabilities)

    def _smooth(
        self, counted: CountedOrder, discounts: Floats, threshold: int, family: tuple[slice, Ids]
    ) -> _Smoothed:
        contexts, first_child = family
        block = slice(first_child[0], first_child[-1])
        counts = counted.counts(block)
        kept = self._kept_units if self._at_unigrams else counts > threshold
        probability, log10_probability, log10_backoff, first_kept = _interpolate(
            first_child - first_child[0], _adjusted(counts, counted.left_counts(block)), kept,
            discounts, self._suffix_probabilities[block],
        )  # fmt: skip
        if self._at_unigrams:
            log10_probability[SENTENCE_START_ID] = NEVER
        tokens, stays = counted.tokens[block][kept], self._kept_contexts[contexts]
        if not self._kept_units.all():
            tokens = self._new_ids[tokens]
        return _Smoothed(
            first_kept[stays],
            log10_backoff[stays],
            tokens,
            log10_probability[kept],
            probability,
            kept,
        )


@kernel
def _interpolate(
    first_child: Ids, counts: Ids, kept: Mask, discounts: Floats, suffix_probabilities: Weights
) -> tuple[Weights, Weights, Weights, Ids]:
    """Discount the children of each context, and share out what that frees by the order below.

    A pruned child frees its whole count. Returns each child's probability and its log10, and
    each context's log10 back-off weight and first child among those that are kept.
    """
    probabilities = np.empty(len(counts), np.float32)
    log10_probabilities = np.empty(len(counts), np.float32)
    log10_backoffs = np.empty(len(first_child) - 1, np.float32)
    first_kept = np.empty(len(first_child) - 1, np.int32)
    kept_so_far = 0
    for context in range(len(first_kept)):
        first_kept[context] = kept_so_far
        total = freed = 0.0
        for child in range(first_child[context], first_child[context + 1]):
            total += counts[child]
            freed += discounts[min(counts[child], 3)] if kept[child] else counts[child]
            kept_so_far += kept[child]
        if not total:
            total = freed = 1.0
        log10_backoffs[context] = _rounded_log10(freed / total)
        for child in range(first_child[context], first_child[context + 1]):
            own = counts[child] - discounts[min(counts[child], 3)]
            probabilities[child] = (own + freed * suffix_probabilities[child]) / total
            log10_probabilities[child] = _rounded_log10(probabilities[child])
    return probabilities, log10_probabilities, log10_backoffs, first_kept


@inline_kernel
def _rounded_log10(probability: float) -> float:
    """Rounded as in an ARPA file, so that a saved model scores exactly like this one."""
    scaled = math.log(np.float64(probability)) * (WEIGHT_SCALE / math.log(10))
    return min(float(np.rint(scaled)) / WEIGHT_SCALE, 0.0)
