"""How often a model uses each of its n-grams in its own text, and fitting a model to that."""

from typing import NamedTuple

import numpy as np

from corpora.reserved import SENTENCE_END_ID
from corpora.support.kernels.compiled import kernel, vector_kernel
from corpora.tokens import Floats
from lm_builder.ngram.blocks import Block
from lm_builder.ngram.refit.graph import (
    ROUNDING,
    START_NODE,
    Graph,
    block_mass_below,
    normalize_block,
)
from lm_builder.ngram.trie import ROOT

_RARELY = 1e-30
"""Every context is visited this often, so one that no text reaches keeps its probabilities."""
_SETTLED = 0.01
_MAX_EXTRA_STEPS = 30


class Usage(NamedTuple):
    """Expected counts for each node of a graph, per unit of text."""

    visits: Floats
    """It is the longest stored end of the history."""
    hits: Floats
    """It is the n-gram that gives the next unit its probability."""
    misses: Floats
    """It is asked for a unit that it does not list, and backs off."""
    arrivals: Floats
    """Its visits, and all that longer contexts pass down to it by their back-off weights."""
    scratch: Floats
    """Working space. Here it holds, for `hw`, the arrivals from contexts that list `w` too."""


def expected_usage(graph: Graph) -> Usage:
    """Run the model as a Markov chain until the share of each history settles.

    The chain rule, which entropy pruning commonly uses for this, misjudges Kneser-Ney models:
    their lower orders count contexts and not occurrences.
    """
    usage, order = Usage(*(graph.new_array() for _ in Usage._fields)), len(graph.level_slices)
    by_suffix = usage.arrivals, usage.scratch
    usage.visits[ROOT] = 1
    for steps in range(order + _MAX_EXTRA_STEPS):
        change, ended, started = 0.0, 0.0, usage.visits[START_NODE]
        # After so many steps no history is longer than that.
        end = graph.level_starts[min(steps, order)]
        for block in graph.blocks(*usage, by_suffix=by_suffix, downwards=True):
            if block.first_context < end:
                moved, sentence_ends = _advance(graph, usage, block)
                change, ended = change + moved, ended + sentence_ends
        usage.visits[ROOT], usage.visits[START_NODE] = 0, ended
        if steps >= order - 1 and change - started + abs(ended - started) < _SETTLED:
            break
    for block in graph.blocks(*usage, by_suffix=[*by_suffix, graph.probability], downwards=True):
        _record(graph, usage, block)
    return usage


def refit(graph: Graph, usage: Usage, steps: int) -> None:
    """Move all probabilities towards those that make the usage most likely, and normalise.

    A context that backs off chooses among the units of the shorter one, less those that it
    lists itself. So each step is the minorise-maximise update of a choice model: an n-gram's
    hits over the chances that it had. Removals leave the sums off, so it begins by normalising.
    """
    by_suffix = graph.probability, usage.arrivals, usage.scratch
    for step in range(steps + 1):
        for block in graph.blocks(*usage, by_suffix=by_suffix):
            _refit(graph, usage, block, step > 0, step < steps)


@kernel
def _advance(graph: Graph, usage: Usage, block: Block) -> tuple[float, float]:
    """Visit each child as often as it is hit. Returns the change, and the sentences that end."""
    hits = _generate(graph, usage, block)[0]
    usage.arrivals[block.first_context : block.end_context] = 0
    tokens = graph.tokens[block.first_child : block.end_child]
    visits = usage.visits[block.first_child : block.end_child]
    change = ended = 0.0
    for child in range(len(hits)):
        ending = hits[child] * (tokens[child] == SENTENCE_END_ID)
        change += abs(hits[child] - ending - visits[child])
        ended += ending
        visits[child] = hits[child] - ending
    return change, ended


@kernel
def _record(graph: Graph, usage: Usage, block: Block) -> None:
    hits, leaving = _generate(graph, usage, block)
    below = block_mass_below(graph, block)
    for child in range(len(hits)):
        usage.hits[block.first_child + child] = hits[child]
    for context in range(len(leaving)):
        usage.misses[block.first_context + context] = leaving[context] * below[context]


@kernel
def _generate(graph: Graph, usage: Usage, block: Block) -> tuple[Floats, Floats]:
    """The hits of a block's children, and what leaves its contexts for their suffixes."""
    contexts = slice(block.first_context, block.end_context)
    visits, arrivals = usage.visits[contexts], usage.arrivals[contexts]
    backoff, leaving = graph.backoff[contexts], np.empty(len(visits))
    for context in range(len(visits)):
        visits[context] = max(visits[context], _RARELY)
        arrivals[context] += visits[context]
        leaving[context] = arrivals[context] * backoff[context]
    hits = _take_chances(graph, usage, block)
    probability = graph.probability[block.first_child : block.end_child]
    for child in range(len(hits)):
        hits[child] *= probability[child]
    _pass_down(graph, usage, block, leaving)
    return hits, leaving


@vector_kernel
def _refit(graph: Graph, usage: Usage, block: Block, updates: bool, goes_on: bool) -> None:
    """One step for a block. What it passes down is for the next step, since the sweep goes up."""
    children = slice(block.first_child, block.end_child)
    if updates:
        chances = _take_chances(graph, usage, block)
        probability, hits = graph.probability[children], usage.hits[children]
        for child in range(len(chances)):
            probability[child] = hits[child] / chances[child]
    else:
        usage.scratch[children] = 0
    contexts = slice(block.first_context, block.end_context)
    visits, arrivals = usage.visits[contexts], usage.arrivals[contexts]
    misses, unlisted = usage.misses[contexts], np.empty(len(visits))
    for context in range(len(misses)):
        unlisted[context] = misses[context] / arrivals[context]
    leaving = normalize_block(graph, block, unlisted)
    if goes_on:
        for context in range(len(misses)):
            leaving[context] = misses[context] / leaving[context]
            arrivals[context] = visits[context]
        _pass_down(graph, usage, block, leaving)


@kernel
def _pass_down(graph: Graph, usage: Usage, block: Block, leaving: Floats) -> None:
    """What leaves `h` arrives at its suffix `h'`. It is no chance for `h'w` if `hw` is stored."""
    shorter = graph.suffix[block.first_context : block.end_context]
    for context in range(len(shorter)):
        usage.arrivals[np.uint32(shorter[context])] += leaving[context]
    parent = graph.parent[block.first_child : block.end_child]
    suffix = graph.suffix[block.first_child : block.end_child]
    for child in range(len(parent)):
        own = np.uint32(parent[child] - block.first_context)
        usage.scratch[np.uint32(suffix[child])] += leaving[own]


@kernel
def _take_chances(graph: Graph, usage: Usage, block: Block) -> Floats:
    """For each `hw`, the arrivals at `h`, less those from longer contexts that list `w` too."""
    parent = graph.parent[block.first_child : block.end_child]
    excluded = usage.scratch[block.first_child : block.end_child]
    chances = np.empty(len(parent))
    for child in range(len(parent)):
        arrivals = usage.arrivals[np.uint32(parent[child])]
        chances[child] = max(arrivals - excluded[child], ROUNDING * arrivals)
        excluded[child] = 0
    return chances
