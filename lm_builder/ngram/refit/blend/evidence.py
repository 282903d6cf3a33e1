"""What each text says about each n-gram of a graph."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from corpora.tokens import TokenText
from lm_builder.ngram.refit.budget.classes import ORDER_GRADES, adjusted_counts, clumping
from lm_builder.ngram.refit.budget.matching import matches
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.scoring import padded_ids
from lm_builder.ngram.trie import ROOT

_FACTS = 6
_RELATIVES = 4
"""`hw`, its context `h`, and both without their first unit."""


class Evidence:
    """Logarithms of counts, in half precision since there may be tens of millions of n-grams."""

    def __init__(self, graph: Graph, texts: Sequence[TokenText]):
        self.graph = graph
        self.width = _RELATIVES * _FACTS * len(texts) + ORDER_GRADES
        """The number of features of an n-gram."""
        self._facts = torch.empty(len(graph.parent), len(texts), _FACTS, dtype=torch.float16)
        for number, text in enumerate(texts):
            for column, values in enumerate(_facts(graph, text)):
                self._facts[:, number, column] = torch.from_numpy(values).float().log1p_()

    def counts(self, nodes: NDArray[np.intp]) -> Tensor:
        """The Kneser-Ney count of each n-gram in each text."""
        return self._facts[nodes, :, 0].float().expm1_()

    def of(self, nodes: NDArray[np.intp]) -> tuple[Tensor, Tensor]:
        """The features and the counts of these n-grams."""
        parent, suffix = self.graph.parent, self.graph.suffix
        relatives = np.stack([nodes, parent[nodes], suffix[nodes], parent[suffix[nodes]]], 1)
        facts = self._facts.index_select(0, torch.from_numpy(relatives).flatten())
        orders = np.searchsorted(self.graph.level_starts[1:ORDER_GRADES], nodes, "right")
        features = [facts.view(len(nodes), -1).float(), torch.eye(ORDER_GRADES)[orders]]
        return torch.cat(features, 1), self.counts(nodes)


def _facts(graph: Graph, text: TokenText) -> Iterator[NDArray[np.number]]:
    size = len(graph.parent)
    counts = np.zeros(size, np.int32)
    for nodes in matches(graph, padded_ids(text)):
        counts += np.bincount(nodes, minlength=size)
    counts[ROOT] = 0
    adjusted = adjusted_counts(graph, counts)
    yield adjusted
    yield counts
    yield counts.clip(None, 1)
    yield np.bincount(graph.parent, adjusted, size)
    yield np.bincount(graph.parent[counts > 0], minlength=size)
    yield clumping(graph, counts.astype(np.float32), text)
