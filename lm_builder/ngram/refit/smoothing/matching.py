"""Finding the n-grams of a text in a graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpora.reserved import SENTENCE_START_ID, UNKNOWN_ID
from corpora.support.kernels.compiled import kernel
from corpora.tokens import Ids, TokenText
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.trie import ABSENT, ROOT, find_child


def first_children(graph: Graph) -> Ids:
    """Node `i` is extended by the nodes from entry `i` to entry `i + 1`."""
    first_child = np.zeros(len(graph.parent) + 1, np.int32)
    np.add.at(first_child[1:], graph.parent[1:], np.int32(1))
    first_child[ROOT] = 1
    return np.cumsum(first_child, out=first_child)


def matches(graph: Graph, first_child: Ids, padded: Ids) -> Iterator[Ids]:
    """For each order, the n-gram that ends at each position, or the root where none is stored."""
    nodes = padded + np.int32(1)
    yield nodes
    for _ in graph.level_slices[1:]:
        nodes = _lengthen(first_child, graph.tokens, padded, nodes)
        yield nodes


class Lookups(NamedTuple):
    """What scoring a text reads: a row for each unit, and a column for each order."""

    contexts: Ids
    """`ABSENT` from the first order whose context lists nothing."""
    nodes: Ids
    """The root where the context does not list the unit."""


def lookups(graph: Graph, first_child: Ids, text: TokenText, knows_unknown: bool) -> Lookups:
    """Unless the graph knows `<unk>`, it is left out: it must not drain the known units."""
    padded = padded_ids(text)
    scored = (padded != SENTENCE_START_ID) & (knows_unknown | (padded != UNKNOWN_ID))
    nodes = np.stack(list(matches(graph, first_child, padded)), 1)
    contexts = np.roll(nodes, (1, 1), (0, 1))
    contexts[(contexts == ROOT) | (first_child[contexts] == first_child[contexts + 1])] = ABSENT
    contexts[:, 0] = ROOT
    return Lookups(contexts[scored], nodes[scored])


@kernel
def _lengthen(first_child: Ids, tokens: Ids, padded: Ids, shorter: Ids) -> Ids:
    nodes = np.zeros_like(shorter)
    for position in range(1, len(padded)):
        if shorter[position - 1] != ROOT and shorter[position] != ROOT:
            node = find_child(first_child, tokens, shorter[position - 1], padded[position])
            nodes[position] = ROOT if node == ABSENT else node
    return nodes
