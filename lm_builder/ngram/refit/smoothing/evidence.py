"""What each text says about each n-gram of a graph."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from corpora.support.compiled import kernel
from corpora.tokens import Ids, TokenText
from lm_builder.ngram.refit.graph import START_NODE, Graph, mass_below
from lm_builder.ngram.refit.smoothing.expected_counts import ExpectedCounts
from lm_builder.ngram.refit.smoothing.interpolation import USUAL_ODDS, Singles, interpolate
from lm_builder.ngram.refit.smoothing.matching import first_children, matches
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.trie import ROOT

_FACTS_OF_A_TEXT = 6
"""Expected counts give as many."""
_FACTS_OF_ALL_TEXTS = 7
_RELATIVES = 4
"""`hw`, its context `h`, and both without their first unit."""
_ORDER_GRADES = 7
"""Longer n-grams look alike in length."""
_STEPS_A_NAT = 1500
_STRETCHES = 64
_LEAST_PROBABILITY = 1e-8
_LEAST_EXPECTED, _LEAST_HISTORIES, _FINER = 1e-6, 1e-3, 30
_LARGEST_FACT = 1e9


class Evidence:
    """Logarithms of counts, in 16 bits since there may be tens of millions of n-grams."""

    def __init__(
        self, graph: Graph, texts: Sequence[TokenText], expected: ExpectedCounts | None = None
    ):
        self.graph = graph
        self.first_child = first_children(graph)
        size, sources = len(graph.parent), len(texts) + (expected is not None)
        facts = _FACTS_OF_A_TEXT * sources + _FACTS_OF_ALL_TEXTS
        self.counts = np.empty((size, sources), np.float32)
        """The Kneser-Ney count of each n-gram in each text, and last the expected one."""
        self.width = _RELATIVES * facts + _ORDER_GRADES + 1
        """The number of features of an n-gram. The last is always 1."""
        self._facts = np.empty((size, facts), np.int16)
        for column, values in enumerate(self._all_facts(texts, expected)):
            logarithms = np.log1p(values, dtype=np.float32)
            logarithms *= _STEPS_A_NAT
            self._facts[:, column] = logarithms

    def features(self, nodes: Ids) -> Singles:
        """A row for each of these n-grams."""
        graph, rows = self.graph, np.empty((len(nodes), self.width), np.float32)
        orders = np.searchsorted(graph.level_starts[1:_ORDER_GRADES], nodes, "right")
        _gather(self._facts, graph.parent, graph.suffix, nodes, orders, rows)
        return rows

    def _all_facts(
        self, texts: Sequence[TokenText], expected: ExpectedCounts | None
    ) -> Iterator[NDArray[np.number]]:
        graph, size = self.graph, len(self.counts)
        for number, text in enumerate(texts):
            counts, stretches = np.zeros(size, np.int32), np.zeros((size, 2), np.uint8)
            for nodes in matches(graph, self.first_child, padded_ids(text)):
                _count(nodes, counts, stretches)
            counts[ROOT] = 0
            self.counts[:, number] = adjusted = _kneser_ney_counts(graph, counts)
            yield adjusted
            yield counts
            yield np.bincount(graph.parent, adjusted, size)
            yield np.bincount(graph.parent[counts > 0], minlength=size)
            yield np.bincount(graph.parent[adjusted == 1], minlength=size)
            yield _clumping(counts, stretches[:, 0])
        if expected is not None:
            self.counts[:, -1] = _expected_kneser_ney_counts(graph, expected)
            facts = _expected_facts(graph, expected, self.counts[:, -1])
            yield from (values.clip(0, _LARGEST_FACT) for values in facts)
        yield from _plain_odds(graph, self.counts.sum(1))
        yield from _unit_facts(graph, np.sum([text.counts() for text in texts], 0, np.float32))


def _plain_odds(graph: Graph, counts: Singles) -> Iterator[NDArray[np.number]]:
    """Under plain smoothing, how unlikely an n-gram is, and a unit that a context never had."""
    interpolate(graph, counts, np.asarray(USUAL_ODDS / (USUAL_ODDS + counts), np.float32))
    yield 1 / graph.probability.clip(_LEAST_PROBABILITY)
    yield 1 / mass_below(graph).clip(_LEAST_PROBABILITY)


def _unit_facts(graph: Graph, unit_counts: Singles) -> Iterator[Singles]:
    """How common an n-gram's units are, and where the commonest of all stands: often `<w>`."""
    last = unit_counts[graph.tokens]
    is_commonest = graph.tokens == unit_counts.argmax()
    first, most = last.copy(), last.copy()
    times, since = is_commonest.astype(np.float32), (~is_commonest).astype(np.float32)
    for level in graph.level_slices[1:]:
        parent = graph.parent[level]
        first[level], most[level] = first[parent], np.maximum(most[parent], last[level])
        times[level] += times[parent]
        since[level] *= since[parent] + 1
    # Facts are taken as logarithms, and these two tell more on a linear scale.
    yield from (last, first, most, np.exp(2 * times.clip(None, 8)), np.exp(since.clip(None, 8)))


def _kneser_ney_counts(graph: Graph, counts: Ids) -> Singles:
    """An n-gram counts once for each stored extension to the left, and in full elsewhere."""
    repeats = np.bincount(graph.suffix, counts.clip(1) - 1, len(counts))
    adjusted: Singles = (counts - repeats).astype(np.float32)
    adjusted[[ROOT, START_NODE]] = 0
    return adjusted


def _expected_kneser_ney_counts(graph: Graph, expected: ExpectedCounts) -> Singles:
    """An extension to the left counts by its chance to occur at all."""
    counts = expected.as_ngram
    repeats = np.bincount(graph.suffix, counts + np.expm1(-counts), len(counts))
    adjusted: Singles = (counts - repeats).clip(_LEAST_EXPECTED).astype(np.float32)
    adjusted[[ROOT, START_NODE]] = 0
    return adjusted


def _expected_facts(
    graph: Graph, expected: ExpectedCounts, adjusted: Singles
) -> Iterator[NDArray[np.number]]:
    """The counts, and how unlikely the teacher finds an n-gram, and a unit that is not listed."""
    histories, counts = expected
    yield from (_FINER * adjusted, _FINER * counts, histories)
    yield np.bincount(graph.parent, adjusted, len(counts))
    yield (histories[graph.parent] + _LEAST_EXPECTED) / (counts + _LEAST_EXPECTED)
    unlisted = (histories - np.bincount(graph.parent, counts, len(counts))).clip(0)
    yield (histories + _LEAST_HISTORIES) / (unlisted + _LEAST_HISTORIES)


def _clumping(counts: Ids, stretches: NDArray[np.uint8]) -> Singles:
    """How many stretches of the text would hold each n-gram by chance, over how many do."""
    missed = np.exp(counts.astype(np.float32) * np.float32(np.log1p(-1 / _STRETCHES)))
    return np.asarray(_STRETCHES * (1 - missed) / stretches.clip(1), np.float32)


@kernel
def _count(nodes: Ids, counts: Ids, stretches: NDArray[np.uint8]) -> None:
    """`stretches` holds in how many stretches each n-gram occurs, and the last of them."""
    for stretch in range(1, _STRETCHES + 1):
        start, end = len(nodes) * (stretch - 1) // _STRETCHES, len(nodes) * stretch // _STRETCHES
        for node in nodes[start:end]:
            counts[node] += 1
            stretches[node, 0] += stretches[node, 1] != stretch
            stretches[node, 1] = stretch


@kernel
def _gather(
    facts: NDArray[np.int16],
    parent: Ids,
    suffix: Ids,
    nodes: Ids,
    orders: NDArray[np.intp],
    rows: Singles,
) -> None:
    width = facts.shape[1]
    for row, node in enumerate(nodes):
        for place, relative in enumerate((node, parent[node], suffix[node], parent[suffix[node]])):
            for fact in range(width):
                value = np.float32(facts[relative, fact]) * np.float32(1 / _STEPS_A_NAT)
                rows[row, np.uint64(place * width + fact)] = value
        rows[row, _RELATIVES * width :] = 0
        rows[row, _RELATIVES * width + orders[row]] = rows[row, -1] = 1
