"""Sorting n-grams into classes that deserve the same discount."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.tokens import Floats, Ids, TokenText
from lm_builder.ngram.refit.budget.matching import matches
from lm_builder.ngram.refit.graph import START_NODE, Graph
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.trie import ROOT

COUNT_STEPS = np.array([1, 2, 3, 4, 6, 10, 20, 50, 150, 500, 2000])
"""The least Kneser-Ney count of each grade."""
MAX_GRADES = len(COUNT_STEPS)
ORDER_GRADES = 8
"""Longer n-grams share the discounts of this order."""
_STRETCHES = 64


class Classes(NamedTuple):
    """What smoothing needs to know of the nodes of a graph."""

    share: Floats
    """Each n-gram's Kneser-Ney count, as a share of its context's."""
    of_node: Ids
    grades: NDArray[np.intp]
    """A column for each class and a row for each trait: the order, the count, then the others."""


def classify(graph: Graph, counts: Ids, text: TokenText) -> Classes:
    """Grade each n-gram `hw` by traits that tell how far its count can be trusted."""
    parent, suffix, size = graph.parent, graph.suffix, len(counts)
    adjusted = adjusted_counts(graph, counts)
    totals = np.bincount(parent, adjusted, size).clip(1)
    followers = np.bincount(parent, minlength=size).clip(1)
    seen = counts.clip(1).astype(np.float32)
    rate = seen / seen[parent]
    sizes = np.diff(graph.level_starts[1:], prepend=0)
    count_grade = np.searchsorted(COUNT_STEPS[1:], np.arange(COUNT_STEPS[-1] + 1), "right")
    traits = [
        np.repeat(np.arange(len(sizes)).clip(None, ORDER_GRADES - 1).astype(np.uint8), sizes),
        count_grade.astype(np.uint8)[adjusted.clip(None, COUNT_STEPS[-1]).astype(np.int32)],
        _grade(totals, 10)[parent],  # How common `h` is,
        _grade(totals / followers, 6, 2.5)[parent],  # how often it repeats a follower,
        _grade(seen / adjusted.clip(1), 4, 1.5),  # how tied `hw` is to longer contexts,
        _grade(adjusted, 8)[suffix],  # how common `h'w` is,
        _grade(64 * rate[suffix] / rate, 8),  # how well it foretells `hw`,
        _grade(clumping(graph, seen, text), 6, 2.5),  # and whether `hw` is a local topic.
    ]
    return Classes(adjusted / totals[parent], *_number_combinations(traits))


def adjusted_counts(graph: Graph, counts: Ids) -> Floats:
    """An n-gram counts once for each stored extension to the left, and in full elsewhere."""
    repeats = np.bincount(graph.suffix, counts.clip(1) - 1, len(counts))
    adjusted: Floats = np.subtract(counts, repeats, dtype=np.float64)
    adjusted[[ROOT, START_NODE]] = 0
    return adjusted


def _grade(values: NDArray[np.number], grades: int, per_doubling: float = 1.0) -> NDArray[np.uint8]:
    """Grade on a logarithmic scale from 1."""
    scaled: NDArray[np.float32] = per_doubling * np.log2(values.astype(np.float32).clip(1))
    return scaled.clip(None, grades - 1).astype(np.uint8)


def clumping(graph: Graph, counts: NDArray[np.float32], text: TokenText) -> NDArray[np.float32]:
    """How many stretches of the text would hold each n-gram by chance, over how many do."""
    stretches = np.zeros(len(counts), np.uint8)
    for nodes in matches(graph, padded_ids(text)):
        for stretch in np.array_split(nodes, _STRETCHES):
            stretches[stretch[stretch != ROOT]] += 1  # Once, however often the index repeats.
    by_chance = _STRETCHES * (1 - np.exp(counts * np.float32(np.log1p(-1 / _STRETCHES))))
    return np.asarray(by_chance / stretches.clip(1), np.float32)


def _number_combinations(traits: list[NDArray[np.uint8]]) -> tuple[Ids, NDArray[np.intp]]:
    """Number the combinations of grades that occur."""
    shape = [int(trait.max()) + 1 for trait in traits]
    cells = np.ravel_multi_index(traits, shape)
    occurs = np.zeros(np.prod(shape), np.bool_)
    occurs[cells] = True
    occurring = np.flatnonzero(occurs)
    numbers = np.zeros(len(occurs), np.int32)
    numbers[occurring] = np.arange(len(occurring))
    return numbers[cells], np.array(np.unravel_index(occurring, shape))
