"""Interpolated modified Kneser-Ney estimation, with the same result as `lmplz`."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED
from corpora.support.cores.shards import Sharded, finish
from corpora.support.errors import InputError
from corpora.support.memory.limit import check_memory
from corpora.support.progress import log, progress
from corpora.tokens import Mask, Offsets, TokenText
from lm_builder.ngram.counting.counted import TALLIED_COUNTS, Counting, Counts, count_of_counts
from lm_builder.ngram.counting.sharding import count_at_once, count_in_shards
from lm_builder.ngram.counting.spooled_trie import SpooledTrie
from lm_builder.ngram.counting.storage import Workspace, vocabulary_bytes
from lm_builder.ngram.estimate.count_pruning import check_pruning_counts
from lm_builder.ngram.estimate.discounts import FALLBACK_DISCOUNTS, Discounts, closed_form_discounts
from lm_builder.ngram.estimate.interpolation import Interpolator
from lm_builder.ngram.estimate.last_ngram import last_ngram_counts
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import MAX_ORDER, check_size

_LARGE_VOCABULARY = 500_000


def estimate(
    text: TokenText,
    order: int,
    prune: Sequence[int] = (),
    folder: Path | None = None,
    prune_units: bool = False,
) -> NgramModel:
    """Estimate a model over exactly `text.vocabulary`.

    `prune` drops n-grams seen at most so often: one count an order, and the last repeats.
    Unigrams stay, unless `prune_units` lets the first count remove units from the vocabulary.
    With a `folder`, a long text is counted there by the shards of `counting_shards`, and those that
    are done are not done again. A large model stays in temporary files.
    """
    counts = finish(counting_shards(text, order, prune, folder))
    counting = Counting.of(text, order, prune)
    workspace = Workspace.within_limit(len(text.vocabulary), order)
    if counts is None and order > 1:
        counts = count_at_once(text, counting, workspace)
    kept = np.ones(len(text.vocabulary), np.bool_)
    if prune_units and counting.thresholds[0]:
        kept[len(RESERVED) :] = text.counts()[len(RESERVED) :] > counting.thresholds[0]
    trie = _smooth(text, counts, order, kept, workspace)
    units = text.vocabulary if kept.all() else list(compress(text.vocabulary, kept))
    # A large trie is not mapped until it must be, so ARPA can be written in little address space.
    is_small = 4 * len(trie.tokens) <= workspace.spill_bytes
    return NgramModel(units, trie.mapped() if is_small else trie)


def counting_shards(
    text: TokenText, order: int, prune: Sequence[int], folder: Path | None
) -> Sharded[Counts | None]:
    """The part of `estimate` that other processes can do. A short text has none."""
    check_order_and_pruning(order, prune)
    if (units := len(text.vocabulary)) > _LARGE_VOCABULARY:
        check_memory(vocabulary_bytes(units, order), f"a model of {units:,} units", "use subwords")
    if folder is None:
        return None
    return (yield from count_in_shards(text, Counting.of(text, order, prune), folder))


def check_order_and_pruning(order: int, prune: Sequence[int]) -> None:
    """Refuse settings that give no model."""
    if not 1 <= order <= MAX_ORDER:
        raise InputError(f"the order must be from 1 to {MAX_ORDER}, not {order}")
    check_pruning_counts(prune)


def _smooth(
    text: TokenText, counts: Counts | None, order: int, kept: Mask, workspace: Workspace
) -> SpooledTrie:
    orders = [counts.of_order(length) for length in range(2, order + 1)] if counts else []
    ngrams = sum(len(counted.tokens) for counted in orders)
    check_size(1 + int(np.count_nonzero(kept)) + ngrams)
    unigram_counts = _unigram_counts(text, counts, workspace)
    tallies = [_tally(unigram_counts), *map(count_of_counts, orders)]
    for length, (raw, adjusted) in last_ngram_counts(text, order).items():
        tallies[length - 1] += _tally(np.array(raw)) - _tally(np.array(adjusted))
    discounts = _discounts(tallies)
    interpolator = Interpolator(unigram_counts, kept, discounts[0], workspace)
    with progress("Smoothing n-grams", ngrams) as bar:
        for length, counted in enumerate(orders, 2):
            if counts and length == 2:
                interpolator.add_bigrams(counted, counts.first_units, discounts[1])
            else:
                interpolator.add_order(counted, discounts[length - 1])
            bar.advance(len(counted.tokens))
    return interpolator.finished()


def _unigram_counts(text: TokenText, counts: Counts | None, workspace: Workspace) -> Offsets:
    """The number of distinct units before each unit; in a unigram model, its raw count."""
    if counts is None:
        return text.predicted_counts()
    found = np.zeros(len(text.vocabulary), np.int64)
    for block in workspace.blocks(len(counts.second_units)):
        np.add.at(found, counts.second_units[block], 1)
    return found


def _tally(counts: NDArray[np.integer]) -> Offsets:
    return np.array([np.count_nonzero(counts == count + 1) for count in range(TALLIED_COUNTS)])


def _discounts(tallies: Sequence[Offsets]) -> list[Discounts]:
    found = [closed_form_discounts(tally.tolist()) for tally in tallies]
    if fallbacks := [str(length) for length, given in enumerate(found, 1) if given is None]:
        log.info(
            f"The counts of order {', '.join(fallbacks)} give no discounts, as is usual with "
            "little text or few units: falling back to 0.5, 1 and 1.5 there."
        )
    return [given or FALLBACK_DISCOUNTS for given in found]
