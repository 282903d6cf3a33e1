"""What each text says about each n-gram of a graph."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.kernels.compiled import kernel
from corpora.tokens import Floats, Ids, Offsets
from lm_builder.ngram.blocks import BLOCK_NODES
from lm_builder.ngram.refit.graph import START_NODE, Graph, mass_below
from lm_builder.ngram.refit.smoothing.expected_counts import ExpectedCounts
from lm_builder.ngram.refit.smoothing.interpolation import USUAL_ODDS, Singles, interpolate
from lm_builder.ngram.refit.smoothing.matching import first_children
from lm_builder.ngram.trie import ROOT

STRETCHES = 64
_FACTS_OF_A_TEXT = 6
"""Expected counts give as many."""
_FACTS_OF_ALL_TEXTS = 8
_RELATIVES = 4
"""`hw`, its context `h`, and both without their first unit."""
_ORDER_GRADES = 7
"""Longer n-grams look alike in length."""
_STEPS_A_NAT = 1500
_LEAST_PROBABILITY = 1e-8
_LEAST_EXPECTED, _LEAST_HISTORIES, _FINER = 1e-6, 1e-3, 30
_LARGEST_FACT = 10**9


class Tally(NamedTuple):
    """For each node of a graph, in one text."""

    counts: Offsets
    stretches: NDArray[np.uint8]
    """In how many of the text's `STRETCHES` it occurs."""


class Evidence:
    """Logarithms of counts, in 16 bits since there may be tens of millions of n-grams."""

    def __init__(
        self,
        graph: Graph,
        tallies: Sequence[Callable[[], Tally]],
        expected: ExpectedCounts | None = None,
    ):
        self.graph = graph
        self.first_child = first_children(graph)
        size, sources = len(graph.parent), len(tallies) + (expected is not None)
        facts = _FACTS_OF_A_TEXT * sources + _FACTS_OF_ALL_TEXTS
        self.counts = np.empty((size, sources), np.float32)
        """The Kneser-Ney count of each n-gram in each text, and last the expected one."""
        self.unlisted = np.zeros(size, np.float32)
        """How often each context is followed by a unit that the graph does not list for it."""
        self.width = _RELATIVES * facts + _ORDER_GRADES + 1
        """The number of features of an n-gram. The last is always 1."""
        self._facts = np.empty((size, facts), np.int16)
        all_facts = self._all_facts(tallies, expected)
        for column in self._facts.T:
            _store_logarithms(next(all_facts), column)

    def features(self, nodes: Ids) -> Singles:
        """A row for each of these n-grams."""
        graph, rows = self.graph, np.empty((len(nodes), self.width), np.float32)
        orders = np.searchsorted(graph.level_starts[1:_ORDER_GRADES], nodes, "right")
        _gather(self._facts, graph.parent, graph.suffix, nodes, orders, rows)
        return rows

    def _all_facts(
        self, tallies: Sequence[Callable[[], Tally]], expected: ExpectedCounts | None
    ) -> Iterator[NDArray[np.number]]:
        graph = self.graph
        unit_counts = np.zeros(graph.level_starts[1] - 1, np.float32)
        for number, tally in enumerate(tallies):
            yield from self._text_facts(tally(), self.counts[:, number], unit_counts)
        if expected is not None:
            self.counts[:, -1] = _expected_kneser_ney_counts(graph, expected)
            yield from _expected_facts(graph, expected, self.counts[:, -1])
        yield self.unlisted
        yield from _plain_odds(graph, self.counts.sum(1), self.unlisted)
        unit_counts[[SENTENCE_START_ID, SENTENCE_END_ID]] = 0
        yield from _unit_facts(graph, unit_counts)

    def _text_facts(
        self, tally: Tally, adjusted: Singles, unit_counts: Singles
    ) -> Iterator[NDArray[np.number]]:
        counts, first_child = tally.counts, self.first_child
        unit_counts += counts[1 : 1 + len(unit_counts)]
        _add_unlisted(first_child, counts, self.unlisted)
        adjusted[:] = _kneser_ney_counts(self.graph.suffix, counts)
        yield adjusted
        yield counts
        yield _summed_over_children(first_child, adjusted.copy())
        yield _summed_over_children(first_child, (counts > 0).astype(np.float32))
        yield _summed_over_children(first_child, (adjusted == 1).astype(np.float32))
        yield _clumping(counts, tally.stretches)


def _store_logarithms(values: NDArray[np.number], column: NDArray[np.int16]) -> None:
    for start in range(0, len(values), BLOCK_NODES):
        block = slice(start, start + BLOCK_NODES)
        logarithms = np.log1p(values[block].clip(0, _LARGEST_FACT), dtype=np.float32)
        column[block] = logarithms * _STEPS_A_NAT


def _plain_odds(graph: Graph, counts: Singles, unlisted: Singles) -> Iterator[Singles]:
    """Under plain smoothing, how unlikely an n-gram is, and a unit that a context never had."""
    interpolate(graph, counts, np.asarray(USUAL_ODDS / (USUAL_ODDS + counts), np.float32), unlisted)
    del counts
    yield _odds_against(graph.probability)
    yield _odds_against(mass_below(graph))


def _odds_against(probabilities: Floats) -> Singles:
    odds = probabilities.astype(np.float32)
    return np.reciprocal(odds.clip(_LEAST_PROBABILITY, out=odds), out=odds)


def _unit_facts(graph: Graph, unit_counts: Singles) -> Iterator[Singles]:
    """How common an n-gram's units are, and where the commonest of all stands: often `<w>`."""

    def from_parents(values: Singles, rule: Callable[[Singles, Singles], Singles]) -> Singles:
        for level in graph.level_slices[1:]:
            for start in range(level.start, level.stop, BLOCK_NODES):
                block = slice(start, min(start + BLOCK_NODES, level.stop))
                values[block] = rule(values[graph.parent[block]], values[block])
        return values

    is_commonest = graph.tokens == unit_counts.argmax()
    yield unit_counts[graph.tokens]
    yield from_parents(unit_counts[graph.tokens], lambda first, _: first)
    yield from_parents(unit_counts[graph.tokens], np.maximum)
    # Facts are taken as logarithms, and these two tell more on a linear scale.
    yield np.exp(2 * from_parents(is_commonest.astype(np.float32), np.add).clip(None, 8))
    since = from_parents((~is_commonest).astype(np.float32), lambda far, own: (far + 1) * own)
    yield np.exp(since.clip(None, 8))


@kernel
def _kneser_ney_counts(suffix: Ids, counts: Offsets) -> Offsets:
    """An n-gram counts once for each stored extension to the left, and in full elsewhere."""
    adjusted = counts.copy()
    for node in range(len(counts)):
        adjusted[np.uint32(suffix[node])] -= max(counts[node] - 1, 0)
    adjusted[ROOT] = adjusted[START_NODE] = 0
    return adjusted


@kernel
def _add_unlisted(first_child: Ids, counts: Offsets, unlisted: Singles) -> None:
    for context in range(ROOT + 1, len(counts)):
        if first_child[context] < first_child[context + 1]:
            listed = counts[first_child[context] : first_child[context + 1]].sum()
            unlisted[context] += counts[context] - listed


@kernel
def _summed_over_children(first_child: Ids, values: Singles) -> Singles:
    """In place, since children come after their context."""
    for context in range(len(values)):
        total = 0.0
        for child in range(first_child[context], first_child[context + 1]):
            total += values[child]
        values[context] = total
    return values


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


def _clumping(counts: Offsets, stretches: NDArray[np.uint8]) -> Singles:
    """How many stretches of the text would hold each n-gram by chance, over how many do."""
    by_chance = counts.astype(np.float32)
    by_chance *= np.float32(np.log1p(-1 / STRETCHES))
    np.expm1(by_chance, out=by_chance)
    by_chance *= -STRETCHES
    by_chance /= stretches.clip(1)
    return by_chance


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
