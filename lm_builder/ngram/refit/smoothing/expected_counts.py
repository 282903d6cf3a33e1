"""How often each n-gram of a graph would follow a text's histories, under another model."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from corpora.reserved import SENTENCE_END_ID
from corpora.support.kernels.compiled import kernel
from corpora.support.progress import progress
from corpora.tokens import Floats, Ids, Offsets, TokenText
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.refit.smoothing.interpolation import Singles
from lm_builder.ngram.refit.smoothing.matching import first_children, matches
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.trie import ROOT

Teacher = Callable[[TokenText], Iterable[tuple[Offsets, Singles]]]
"""Gives blocks of a text's positions, with every unit's probability at each."""


class ExpectedCounts(NamedTuple):
    """For each node of a graph."""

    as_context: Floats
    """The histories that end in it."""
    as_ngram: Floats
    """The summed probability of its last unit, after the histories that end in its context."""

    def times(self, scale: float) -> "ExpectedCounts":
        """The counts of a text that is so many times as long."""
        return ExpectedCounts(self.as_context * scale, self.as_ngram * scale)


def expected_counts(graph: Graph, text: TokenText, teacher: Teacher) -> ExpectedCounts:
    """The counts that the teacher expects after the histories of a text."""
    first_child, padded = first_children(graph), padded_ids(text)
    longest = np.zeros(len(padded), np.int32)
    for nodes in matches(graph, first_child, padded):
        np.maximum(longest, nodes, out=longest)
    longest = longest[padded != SENTENCE_END_ID]
    counts = ExpectedCounts(*np.zeros((2, len(graph.tokens))))
    with progress("Taking expected counts", len(longest)) as bar:
        for places, probabilities in teacher(text):
            _add(graph.tokens, graph.suffix, first_child, longest[places], probabilities, *counts)
            bar.advance(len(places))
    return counts


@kernel
def _add(
    tokens: Ids,
    suffix: Ids,
    first_child: Ids,
    histories: Ids,
    probabilities: Singles,
    as_context: Floats,
    as_ngram: Floats,
) -> None:
    for row, context in enumerate(histories):
        chances = probabilities[row]
        while context != ROOT:
            as_context[context] += 1
            start, end = first_child[context], first_child[context + 1]
            units, counts = tokens[start:end], as_ngram[start:end]
            for place in range(len(units)):
                counts[place] += chances[np.uint32(units[place])]
            context = suffix[context]
        as_context[ROOT] += 1
        counts = as_ngram[1 : 1 + len(chances)]
        for unit in range(len(chances)):
            counts[unit] += chances[unit]
