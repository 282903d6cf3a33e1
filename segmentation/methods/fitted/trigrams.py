"""A back-off trigram model of the morphs within a word, from weighted words."""

from typing import NamedTuple

import numpy as np

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids, Offsets

EDGE = 0
"""The morph number of a word's start and end."""
_DISCOUNT = 1.5
_LEAST_COUNTS = (3, 4)
"""Of a bigram and a trigram. Rarer ones would only confirm the cut that a word has already."""


class Trigrams(NamedTuple):
    """An automaton. Each n-gram is an arc and the state of that number; the last state is empty."""

    first_arc: Offsets
    morph: Ids
    cost: Floats
    target: Ids
    backoff_cost: Floats
    shorter: Ids


def count_ngrams(morphs: Ids, offsets: Offsets, counts: Floats, size: int) -> list[Offsets]:
    """For each order, rows of a context's number, a morph and a count, in that order."""
    lengths = np.diff(offsets)
    stream = np.insert(morphs, np.repeat(offsets, 2)[1:-1], EDGE).astype(np.int64)
    weights = np.repeat(counts, lengths + 2)
    weights[offsets[:-1] + 2 * np.arange(len(lengths))] = 0  # A start is never predicted.
    unigrams = np.bincount(stream, weights, size)
    orders = [np.stack([np.full(size, -1), np.arange(size), unigrams], 1).astype(np.int64)]
    nodes, numbered = stream, size
    for least in _LEAST_COUNTS:
        contexts = np.roll(nodes, 1)
        places = np.flatnonzero((contexts >= 0) & (nodes >= 0) & (weights > 0))
        keys, which = np.unique(contexts[places] * size + stream[places], return_inverse=True)
        totals = np.bincount(which, weights[places], len(keys))
        kept = totals >= least
        orders.append(np.stack([*np.divmod(keys[kept], size), totals[kept].astype(np.int64)], 1))
        nodes = np.full(len(stream), -1)
        nodes[places] = np.where(kept, numbered + np.cumsum(kept) - 1, -1)[which]
        numbered += len(orders[-1])
    return orders


def are_sound(orders: list[Offsets], size: int) -> bool:
    """Whether these are sorted counts of `size` morphs, with each n-gram's prefix and suffix."""
    context, morph, count = np.concatenate(orders).T
    unigrams, bigrams, trigrams = orders
    keys = (context + 1) * size + morph
    return bool(
        len(unigrams) == size
        and (unigrams[:, 0] == -1).all()
        and ((bigrams[:, 0] >= 0) & (bigrams[:, 0] < size)).all()
        and ((trigrams[:, 0] >= size) & (trigrams[:, 0] < size + len(bigrams))).all()
        and ((morph >= 0) & (morph < size) & (count >= 0)).all()
        and (count[size:] > _DISCOUNT).all()
        and (np.diff(keys) > 0).all()
        and np.isin((morph[trigrams[:, 0]] + 1) * size + trigrams[:, 1], keys).all()
    )


def estimate(orders: list[Offsets]) -> Trigrams:
    """Absolute discounting. What rare n-grams had goes to the shorter context."""
    context, morph, count = np.concatenate(orders).T
    size, nodes = len(orders[0]), len(morph)
    keys = (context + 1) * size + morph
    kept = np.where(context < 0, count, count - _DISCOUNT)
    backoff = 1 - np.bincount(context[size:], kept[size:], nodes) / count.clip(1)
    probability = (count + 1) / (count[:size] + 1).sum()
    shorter, target = np.full(nodes + 1, nodes), np.arange(nodes)
    start = size
    for rows in orders[1:]:
        level = slice(start, start := start + len(rows))
        above = context[level]
        below = np.where(above < size, -1, shorter[above])
        shorter[level] = keys.searchsorted((below + 1) * size + morph[level])
        probability[level] = kept[level] / count[above]
        probability[level] += backoff[above] * probability[shorter[level]]
    first_arc = np.searchsorted(context, np.arange(nodes + 1))
    for _ in orders[1:]:
        is_leaf = (first_arc[target] == first_arc[target + 1]) & (target >= size)
        target = np.where(is_leaf, shorter[target], target)
    return Trigrams(
        first_arc,
        morph.astype(np.int32),
        -np.log(probability),
        target.astype(np.int32),
        -np.log(backoff.clip(1e-30)),
        shorter.astype(np.int32),
    )


@lean_kernel
def follow(model: Trigrams, state: int, morph: int) -> tuple[float, int]:
    """The cost of a morph in a state, and the state after it."""
    cost = 0.0
    while state < len(model.morph):
        low, high = model.first_arc[state], model.first_arc[state + 1]
        end = high
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if model.morph[middle] < morph else (low, middle)
        if low < end and model.morph[low] == morph:
            return cost + model.cost[low], model.target[low]
        cost += model.backoff_cost[state]
        state = model.shorter[state]
    return cost + model.cost[morph], model.target[morph]
