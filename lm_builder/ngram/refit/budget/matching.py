"""Finding the n-grams of a text in a graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID, UNKNOWN_ID
from corpora.support.compiled import kernel
from corpora.tokens import Ids, TokenText, offsets_of
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.trie import ABSENT, ROOT, find_child

_MAX_DEV_UNITS = 200_000


def matches(graph: Graph, padded: Ids) -> Iterator[Ids]:
    """For each order, the n-gram that ends at each position, or the root where none is stored."""
    children = np.bincount(graph.parent[1:], minlength=len(graph.parent))
    first_child = (offsets_of(children) + 1).astype(np.int32)
    nodes = padded + np.int32(1)
    yield nodes
    for _ in graph.level_slices[1:]:
        nodes = _lengthen(first_child, graph.tokens, padded, nodes)
        yield nodes


class Lookups(NamedTuple):
    """The units of a text whose context of one order is stored."""

    places: NDArray[np.intp]
    """Which of the scored units these are."""
    contexts: Ids
    nodes: Ids
    """The root where the context does not list the unit."""


def lookups(graph: Graph, dev: TokenText, knows_unknown: bool) -> list[Lookups]:
    """What scoring a sample of `dev` reads at each order. The first has every scored unit."""
    padded = padded_ids(dev.select(np.arange(0, len(dev), 1 + len(dev.ids) // _MAX_DEV_UNITS)))
    scored = padded != SENTENCE_START_ID
    if not knows_unknown:
        # Unknown words are priced apart; they must not drain the known ones.
        scored &= padded != UNKNOWN_ID
    numbers = np.cumsum(scored) - 1
    is_context = np.bincount(graph.parent[1:], minlength=len(graph.parent)) > 0
    found = []
    places, contexts = np.flatnonzero(scored), np.full(len(padded), ROOT, np.int32)
    for nodes in matches(graph, padded):
        found.append(Lookups(numbers[places], contexts[places], nodes[places]))
        contexts = np.roll(nodes, 1)
        places = places[(contexts[places] != ROOT) & is_context[contexts[places]]]
    return found


@kernel
def _lengthen(first_child: Ids, tokens: Ids, padded: Ids, shorter: Ids) -> Ids:
    nodes = np.zeros_like(shorter)
    for position in range(1, len(padded)):
        if shorter[position - 1] != ROOT and shorter[position] != ROOT:
            node = find_child(first_child, tokens, shorter[position - 1], padded[position])
            nodes[position] = ROOT if node == ABSENT else node
    return nodes
