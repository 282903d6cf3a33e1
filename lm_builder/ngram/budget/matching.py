"""Finding the n-grams of a text in a graph."""

from collections.abc import Iterator

import numpy as np

from corpora.compiled import kernel
from corpora.tokens import Ids, offsets_of
from lm_builder.ngram.automaton import ROOT
from lm_builder.ngram.graph import Graph
from lm_builder.ngram.trie import ABSENT, find_child


def matches(graph: Graph, padded: Ids) -> Iterator[Ids]:
    """For each order, the n-gram that ends at each position, or the root where none is stored."""
    children = np.bincount(graph.parent[1:], minlength=len(graph.parent))
    first_child = (offsets_of(children) + 1).astype(np.int32)
    nodes = padded + np.int32(1)
    yield nodes
    for _ in graph.level_slices[1:]:
        nodes = _lengthen(first_child, graph.tokens, padded, nodes)
        yield nodes


@kernel
def _lengthen(first_child: Ids, tokens: Ids, padded: Ids, shorter: Ids) -> Ids:
    nodes = np.zeros_like(shorter)
    for position in range(1, len(padded)):
        if shorter[position - 1] != ROOT and shorter[position] != ROOT:
            node = find_child(first_child, tokens, shorter[position - 1], padded[position])
            nodes[position] = ROOT if node == ABSENT else node
    return nodes
