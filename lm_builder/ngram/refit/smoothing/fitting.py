"""Fitting a weigher so that the smoothed model gives held-out text the highest likelihood."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import UNKNOWN_ID
from corpora.support.cores.threads import one_ahead
from corpora.support.kernels.compiled import kernel
from corpora.tokens import Floats, Ids, TokenText
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.interpolation import Singles, uniform_probability
from lm_builder.ngram.refit.smoothing.matching import lookups
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.trie import ABSENT, ROOT

_MAX_DEV_UNITS = 300_000
_UNITS_A_BATCH = 2_000
_PASSES = 4
_LEAST_STEPS, _MOST_STEPS = 24, 280
_PEAK_RATE, _REFINING_RATE = 0.025, 0.004
_PRIOR_PRECISION = 30.0
"""Pulls each weight towards its start, so that a small dev text changes little."""
_STAND_INS_ALONE, _STAND_INS_AMONG_TEXTS = 8.0, 30.0
"""For each use of a context, about this many n-grams of each text stand for the unused ones."""
_MOMENTUM, _VARIANCE_MEMORY = 0.85, 0.98


def fit_weigher(weigher: Weigher, evidence: Evidence, dev: TokenText) -> None:
    """Fit in place, by Adam on batches of a sample of `dev`. A second fit refines the first."""
    dev = dev.select(np.arange(0, len(dev), 1 + len(dev.ids) // _MAX_DEV_UNITS))
    if not len(dev):
        return
    count = min(math.ceil(dev.predicted_tokens / _UNITS_A_BATCH), len(dev))
    random = np.random.default_rng(0)
    batches = [
        Batch(evidence, dev.select(np.arange(first, len(dev), count))) for first in range(count)
    ]
    start, peak_rate = np.zeros_like(weigher.weights), _PEAK_RATE
    if weigher.is_whitened:
        start, peak_rate = weigher.weights.copy(), _REFINING_RATE
    else:
        weigher.whiten(batches[0].draw(random).features)
    steps = min(max(_PASSES * count, _LEAST_STEPS), _MOST_STEPS)
    decay = _PRIOR_PRECISION / dev.predicted_tokens
    mean, square = np.zeros((2, len(weigher.weights)), np.float32)
    draws = (batches[step % count].draw(random) for step in range(1, steps + 1))
    for step, drawn in enumerate(one_ahead(draws), 1):
        slopes = drawn.likelihood(weigher)[1] - decay * (weigher.weights - start)
        mean += (1 - _MOMENTUM) * (slopes - mean)
        square += (1 - _VARIANCE_MEMORY) * (slopes**2 - square)
        rate = peak_rate * min(10 * step / steps, 1 - (step - 1) / steps)
        rate *= math.sqrt(1 - _VARIANCE_MEMORY**step) / (1 - _MOMENTUM**step)
        weigher.weights += rate * mean / (np.sqrt(square) + 1e-8)


class Batch:
    """The n-grams on which a text's likelihood depends: those used, and some of their siblings."""

    def __init__(self, evidence: Evidence, text: TokenText):
        graph, first_child, self._evidence = evidence.graph, evidence.first_child, evidence
        found = lookups(graph, first_child, text, bool(evidence.counts[UNKNOWN_ID + 1].any()))
        has_context = found.contexts != ABSENT
        self._contexts, self._uses = np.unique(found.contexts[has_context], return_counts=True)
        self._used = np.unique(found.nodes)
        self._context_places = _places(self._contexts, found.contexts, has_context)
        self._used_places = _places(self._used, found.nodes, found.nodes != ROOT)

    def draw(self, random: np.random.Generator) -> "Drawn":
        """Were the same stand-ins drawn each time, the weigher would learn which they are."""
        evidence, phases = self._evidence, random.random(len(self._contexts))
        stand_ins = _STAND_INS_ALONE if evidence.counts.shape[1] == 1 else _STAND_INS_AMONG_TEXTS
        nodes, multiples, first_rows = _stand_ins(
            evidence.first_child, evidence.counts, self._contexts, self._used,
            np.multiply(stand_ins, self._uses, dtype=np.float64), phases,
        )  # fmt: skip
        rows = np.append(nodes.searchsorted(self._used), ABSENT).astype(np.int32)[self._used_places]
        layout = (
            multiples, first_rows, self._context_places, rows, evidence.unlisted[self._contexts],
            uniform_probability(evidence.graph),
        )  # fmt: skip
        return Drawn(evidence.features(nodes), evidence.counts[nodes], layout)


class Drawn(NamedTuple):
    """A batch with its stand-ins. It needs no weights, so the next is drawn while one is used."""

    features: Singles
    counts: Singles
    layout: tuple[Singles, Ids, Ids, Ids, Singles, float]
    """The arguments of `_likelihood` that the weigher does not give."""

    def likelihood(self, weigher: Weigher) -> tuple[float, Singles]:
        """The mean log probability of a unit, and its gradient by the weights."""
        verdict = weigher.judge(self.features, self.counts)
        mean, *by_outputs = _likelihood(verdict.weighed_count, verdict.discount, *self.layout)
        return mean, weigher.slopes(self.features, verdict, *by_outputs)


def _places(listed: Ids, nodes: Ids, present: NDArray[np.bool_]) -> Ids:
    places = np.full(nodes.shape, ABSENT, np.int32)
    places[present] = listed.searchsorted(nodes[present])
    return places


@kernel
def _stand_ins(
    first_child: Ids, counts: Singles, contexts: Ids, used: Ids, wanted: Floats, phases: Floats
) -> tuple[Ids, Singles, Ids]:
    """Some n-grams of each context, how many each stands for, and where each context's start.

    An n-gram belongs to the first text that has it. The unused ones of one context and text are
    drawn in proportion to their counts, and scaled to the sum of the counts.
    """
    texts, room, widest = counts.shape[1], 0, 0
    for context in contexts:
        children = first_child[context + 1] - first_child[context]
        room, widest = room + children, max(widest, children)
    nodes, multiples = np.empty(room, np.int32), np.empty(room, np.float32)
    first_rows, text_of = np.zeros(len(contexts) + 1, np.int32), np.empty(widest, np.int32)
    totals, running, found = np.empty(texts), np.empty(texts), np.empty(texts)
    rows, next_used = 0, 0
    for number, context in enumerate(contexts):
        first, end = first_child[context], first_child[context + 1]
        totals[:], running[:], found[:] = 0, phases[number], 0
        for node in range(first, end):
            while next_used < len(used) - 1 and used[next_used] < node:
                next_used += 1
            text = 0
            while text < texts - 1 and not counts[node, text]:
                text += 1
            text_of[node - first] = ABSENT if used[next_used] == node else text
            totals[text] += 0 if used[next_used] == node else counts[node, text]
        for node in range(first, end):
            text, chance = text_of[node - first], 1.0
            if text != ABSENT:
                chance = min(wanted[number] * counts[node, text] / max(totals[text], 1.0), 1.0)
                running[text] += chance
                if running[text] < 1:
                    continue
                running[text] -= 1
                found[text] += counts[node, text] / chance
            nodes[rows], multiples[rows] = node, 1 / chance
            rows += 1
        for row in range(first_rows[number], rows):
            text = text_of[nodes[row] - first]
            if text != ABSENT:
                multiples[row] *= totals[text] / found[text]
        first_rows[number + 1] = rows
    return nodes[:rows].copy(), multiples[:rows].copy(), first_rows


@kernel
def _likelihood(
    count: Singles,
    discount: Singles,
    multiples: Singles,
    first_rows: Ids,
    contexts: Ids,
    rows: Ids,
    unlisted: Singles,
    uniform: float,
) -> tuple[float, Singles, Singles]:
    """The mean log probability, and its slopes by each row's count and discount."""
    size, (units, orders) = len(first_rows) - 1, contexts.shape
    total, taken = unlisted.astype(np.float64), unlisted.astype(np.float64)
    for context in range(size):
        for row in range(first_rows[context], first_rows[context + 1]):
            total[context] += multiples[row] * count[row]
            taken[context] += multiples[row] * count[row] * discount[row]
    by_total, by_taken, by_kept = np.zeros(size), np.zeros(size), np.zeros(len(count))
    probability: Floats = np.full(orders + 1, uniform)
    mean = 0.0
    for unit in range(units):
        depth = 0
        while depth < orders and contexts[unit, depth] != ABSENT and total[contexts[unit, depth]]:
            context, row = contexts[unit, depth], rows[unit, depth]
            kept = 0.0 if row == ABSENT else count[row] * (1 - discount[row])
            probability[depth + 1] = (kept + taken[context] * probability[depth]) / total[context]
            depth += 1
        mean += math.log(probability[depth]) / units
        slope = 1 / (probability[depth] * units)
        for order in range(depth - 1, -1, -1):
            context, row = contexts[unit, order], rows[unit, order]
            slope /= total[context]
            if row != ABSENT:
                by_kept[row] += slope
            by_total[context] -= slope * probability[order + 1]
            by_taken[context] += slope * probability[order]
            slope *= taken[context]
    by_count, by_discount = np.empty_like(count), np.empty_like(count)
    for context in range(size):
        for row in range(first_rows[context], first_rows[context + 1]):
            in_sums = by_total[context] + by_taken[context] * discount[row]
            by_count[row] = by_kept[row] * (1 - discount[row]) + multiples[row] * in_sums
            by_discount[row] = count[row] * (multiples[row] * by_taken[context] - by_kept[row])
    return mean, by_count, by_discount
