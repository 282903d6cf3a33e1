"""All the n-grams of several models, in one trie."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpora.support.memory.disk_arrays import Column, set_aside
from corpora.support.memory.limit import give_back_memory
from corpora.tokens import Ids
from lm_builder.ngram.blocks import belongs_on_disk, parents_in, trie_blocks
from lm_builder.ngram.families import Families, families_of, sorting_bytes
from lm_builder.ngram.searching import descend
from lm_builder.ngram.trie import Level, Trie, join_levels, sizes_of


class Member(NamedTuple):
    """A model's n-grams, or what is left of them without their first units."""

    trie: Trie
    ids: Ids
    """The union's id for each of the model's units."""
    dropped: int = 0
    """How many units are left out."""


def union_bytes(sizes: Sequence[int]) -> int:
    """The memory for a union whose members have, together, so many n-grams of each order."""
    return max(map(sorting_bytes, sizes[1:], sizes), default=0)


def union_of(members: Sequence[Member], units: int) -> Trie:
    """A trie of the n-grams of all members, with weights of 0."""
    on_disk = belongs_on_disk(sum(len(member.trie.tokens) for member in members))
    fronts = [_Front(member, on_disk) for member in members]
    tokens, levels = np.arange(units, dtype=np.int32), []
    while fronts := [front for front in fronts if front.goes_on]:
        blocks = chain.from_iterable(front.extensions() for front in fronts)
        families = families_of(blocks, sum(front.size for front in fronts), len(tokens))
        for front in fronts:
            front.advance(families)
        first_child, above = map(set_aside, families[:2]) if on_disk else families[:2]
        levels.append(_unweighted(tokens, first_child))
        tokens = above
        del families
        give_back_memory()
    return join_levels([*levels, _unweighted(tokens, tokens[:0])], on_disk)


class _Front:
    """One order of a member, with the place of each of its n-grams in the union's order."""

    def __init__(self, member: Member, on_disk: bool):
        self._trie, self._ids, self._order = member.trie, member.ids, member.dropped + 1
        self._spill_bytes = int(on_disk)
        self._places = Column(np.int32, self._spill_bytes)
        for block in trie_blocks(self._trie, orders=slice(member.dropped, self._order)):
            self._places.append(self._ids[self._trie.tokens[block.children]])

    @property
    def goes_on(self) -> bool:
        return self._order < len(sizes_of(self._trie))

    @property
    def size(self) -> int:
        """The number of `extensions`."""
        return sizes_of(self._trie)[self._order]

    def extensions(self) -> Iterator[tuple[Ids, Ids]]:
        """The n-grams of the next order, as the union numbers their parents and last units."""
        trie, start = self._trie, int(self._trie.level_starts[self._order - 1])
        for block in trie_blocks(trie, orders=slice(self._order, self._order + 1)):
            places = self._places[block.first_context - start : block.end_context - start]
            parents = parents_in(trie, block) - block.first_context
            yield places[parents], self._ids[trie.tokens[block.children]]

    def advance(self, families: Families) -> None:
        places = Column(np.int32, self._spill_bytes)
        if self._order + 1 < len(sizes_of(self._trie)):
            for nodes, tokens in self.extensions():
                descend(nodes, tokens, families.first_child, families.tokens)
                places.append(nodes)
        self._places, self._order = places, self._order + 1


def _unweighted(tokens: Ids, first_child: Ids) -> Level:
    """Zeros that are only read take no memory."""
    probability, backoff = (np.zeros(len(part), np.float32) for part in (tokens, first_child[1:]))
    return Level(tokens, first_child, probability, backoff)
