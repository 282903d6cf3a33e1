"""Counting the n-grams of a text into a trie with suffix links."""

from dataclasses import dataclass

import numpy as np

from corpora.reserved import SENTENCE_END_ID
from corpora.tokens import Ids, TokenText, offsets_of
from lm_builder.ngram.scoring import padded_ids


@dataclass(eq=False)
class CountLevel:
    """The n-grams of one order, laid out like a `Level`. Level 1 has every unit."""

    tokens: Ids
    first_child: Ids
    counts: Ids
    """How often each n-gram occurs. `<s>` counts once a sentence."""
    suffix: Ids
    """Each n-gram without its first unit, in the level below. Empty on level 1."""


def count_ngrams(text: TokenText, order: int) -> list[CountLevel]:
    """Count all n-grams up to `order`, within sentences padded by `<s>` and `</s>`."""
    padded, size, empty = padded_ids(text), len(text.vocabulary), np.zeros(0, np.int32)
    counts = np.bincount(padded, minlength=size).astype(np.int32)
    levels = [CountLevel(np.arange(size, dtype=np.int32), empty, counts, empty)]
    nodes, ends = padded.copy(), np.arange(len(padded))
    for _ in range(1, order):
        ends = ends[padded[ends] != SENTENCE_END_ID] + 1
        keys = nodes[ends - 1].astype(np.int64) * size + padded[ends]
        keys, ranks, counts = np.unique(keys, return_inverse=True, return_counts=True)
        suffix = np.empty(len(keys), np.int32)
        suffix[ranks] = nodes[ends]
        nodes[ends] = ranks
        children = np.bincount(keys // size, minlength=len(levels[-1].tokens))
        levels[-1].first_child = offsets_of(children).astype(np.int32)
        levels.append(
            CountLevel((keys % size).astype(np.int32), empty, counts.astype(np.int32), suffix)
        )
    return levels
