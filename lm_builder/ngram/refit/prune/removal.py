"""Removing the n-grams that cost least."""

import math

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from corpora.support.memory.disk_arrays import release_part
from corpora.tokens import Floats, Ids
from lm_builder.ngram.blocks import Block
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.refit.prune.losses import removal, removal_losses
from lm_builder.ngram.refit.prune.usage import Usage
from lm_builder.ngram.trie import ROOT

Singles = NDArray[np.float32]

_FEW_DEPENDANTS = 8
_CHANCE_TO_FREE = 0.5
"""An n-gram that loses its dependants takes over their hits, and may then earn its place."""
_REMOVED = -1


class Pruning:
    """A graph that shrinks in place, and its usage."""

    def __init__(self, graph: Graph, usage: Usage):
        self.graph, self.usage = graph, usage
        self._dependants: Ids = graph.new_array(np.int32)
        """How many n-grams have each one as their prefix or suffix. Unigrams always have one."""
        self.removable = sum(
            _count_dependants(graph, block, self._dependants)
            for block in graph.blocks(by_suffix=[self._dependants], downwards=True)
        )

    def sample(self, size: int) -> tuple[list[Ids], Floats]:
        """About so many removable n-grams, block by block, and the nats a unit lost with each."""
        graph, usage, stride = self.graph, self.usage, 1 + self.removable // size
        nodes, losses, seen = [], [], 0
        by_suffix = graph.probability, usage.hits
        for block in graph.blocks(*usage, self._dependants, by_suffix=by_suffix):
            removable = np.flatnonzero(self._dependants[block.children] == 0)
            nodes.append((removable[-seen % stride :: stride] + block.first_child).astype(np.int32))
            losses.append(removal_losses(graph, usage, nodes[-1]))
            seen += len(removable)
        return nodes, np.concatenate(losses)

    def give_credits(self, worth: float, sample: list[Ids]) -> Singles:
        """Give each n-gram its part of what is wasted on the prefixes and suffixes that it keeps.

        One whose loss is below `worth` stays only for its dependants, so they share the blame.
        Returns the credits of the sample.
        """
        graph, usage, (credits, blame) = self.graph, self.usage, self._credits_and_blame
        blame[ROOT], sampled = 0, []
        blocks = graph.blocks(
            usage.misses, self._dependants, by_suffix=[graph.probability, usage.hits, blame]
        )
        for block, nodes in zip(blocks, sample, strict=True):
            _give_credits(graph, usage, block, self._dependants, worth, credits, blame)
            sampled.append(credits[nodes])
            release_part(credits)
        return np.concatenate(sampled)

    def remove_cheap(self, cost: float, most: int) -> None:
        """Remove n-grams whose loss less their credit is at most `cost`.

        The longest go first. Each removal hands its usage on before the next is judged, so two
        n-grams that could stand in for each other do not both go.
        """
        graph, usage, dependants = self.graph, self.usage, self._dependants
        credits = self._credits_and_blame[0]
        by_suffix = graph.probability, usage.visits, usage.hits, dependants
        for block in graph.blocks(*usage, by_suffix=by_suffix, downwards=True):
            most = _remove_cheap(graph, usage, block, dependants, credits, cost, most)
        self._close_gaps()

    @property
    def _credits_and_blame(self) -> list[Singles]:
        return np.split(self.usage.scratch.view(np.float32), 2)

    def _close_gaps(self) -> None:
        graph, usage, dependants = self.graph, self.usage, self._dependants
        places, starts = usage.scratch.view(np.int32), graph.level_starts.copy()
        places[ROOT], size, self.removable = ROOT, 1, 0
        for block in graph.blocks(*usage[:-1], dependants, by_suffix=[places]):
            size, removable = _move_up(graph, usage, block, dependants, places, size)
            starts[graph.level_starts >= max(block.end_child, 2)] = size
            self.removable += removable
        self.graph = Graph._make([starts, *(array[:size] for array in graph[1:])])
        self.usage = Usage(*(array[:size] for array in usage))
        self._dependants = dependants[:size]


@kernel
def _count_dependants(graph: Graph, block: Block, dependants: Ids) -> int:
    """Count a block's children as dependants, and say how many of them have none themselves."""
    removable = 0
    for node in range(block.first_child, block.end_child):
        dependants[node] += block.first_context == ROOT
        removable += dependants[node] == 0
        dependants[graph.parent[node]] += 1
        dependants[graph.suffix[node]] += 1
    return removable


@kernel
def _give_credits(
    graph: Graph,
    usage: Usage,
    block: Block,
    dependants: Ids,
    worth: float,
    credits: Singles,
    blame: Singles,
) -> None:
    weak, count = np.empty(block.end_child - block.first_child, np.int32), 0
    for node in range(block.first_child, block.end_child):
        credits[node] = blame[graph.parent[node]] + blame[graph.suffix[node]]
        blame[node], weak[count] = 0, node
        count += (dependants[node] > 0) & (dependants[node] <= _FEW_DEPENDANTS)
    if worth > -math.inf and block.first_context != ROOT:
        for place, loss in enumerate(removal_losses(graph, usage, weak[:count])):
            node = weak[place]
            blame[node] = _CHANCE_TO_FREE * max(worth - loss + credits[node], 0) / dependants[node]


@kernel
def _remove_cheap(
    graph: Graph,
    usage: Usage,
    block: Block,
    dependants: Ids,
    credits: Singles,
    cost: float,
    most: int,
) -> int:
    """Returns how many more may go."""
    removable, count = np.empty(block.end_child - block.first_child, np.int32), 0
    for node in range(block.end_child - 1, block.first_child - 1, -1):
        removable[count] = node
        count += dependants[node] == 0
    for place, loss_alone in enumerate(removal_losses(graph, usage, removable[:count])):
        node = removable[place]
        if loss_alone - credits[node] > cost or not most:
            continue
        loss, backoff_factor, shorter_factor = removal(graph, usage, node)
        if loss - credits[node] > cost:
            continue
        context, shorter = graph.parent[node], graph.suffix[node]
        most -= 1
        dependants[node] = _REMOVED
        dependants[context] -= 1
        dependants[shorter] -= 1
        usage.visits[shorter] += usage.visits[node]
        usage.hits[shorter] += usage.hits[node]
        usage.misses[context] += usage.hits[node]
        graph.backoff[context] *= backoff_factor
        graph.probability[shorter] *= shorter_factor
    return most


@kernel
def _move_up(
    graph: Graph, usage: Usage, block: Block, dependants: Ids, places: Ids, size: int
) -> tuple[int, int]:
    """Append a block's kept children to the first `size` nodes, and note their new places.

    Returns the new size, and how many of them are removable.
    """
    kept, count, removable = np.empty(block.end_child - block.first_child, np.uint32), 0, 0
    for node in range(block.first_child, block.end_child):
        places[node], kept[count] = size + count, node
        count += dependants[node] != _REMOVED
        removable += dependants[node] == 0
    for links in graph.parent, graph.suffix:
        for place in range(count):
            links[np.uint32(size + place)] = places[np.uint32(links[kept[place]])]
    for numbers in graph.tokens, dependants:
        for place in range(count):
            numbers[np.uint32(size + place)] = numbers[kept[place]]
    for values in (graph.probability, graph.backoff, *usage[:-1]):
        for place in range(count):
            values[np.uint32(size + place)] = values[kept[place]]
    return size + count, removable
