"""Ruling out, for many words at once, those that no path of a transducer can spell.

Most distinct words of a text are not in the grammar. The sieve is the deterministic automaton of
the surface side, built as far as words lead into it. It ignores flags, so it may pass too much.
"""

import sys
import threading
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from corpora.inspection.characters import code_points
from corpora.tokens import Mask, lengths_of, offsets_of
from segmentation.analyzer.rules.arcs import START, Index

_Place = tuple[int, str]
"""The state that an arc leads to, and what is still to be read of that arc."""

_NOT_BUILT, _DEAD, _UNDECIDED = range(3)
_MOST_STATES_IN_A_NODE, _MOST_CELLS = 200, 1 << 23
"""Beyond these, a word is left to the search."""
_BUILDING = threading.Lock()


class Sieve:
    """A node stands for all the places that some text leads to."""

    def __init__(self, index: Index, characters: Collection[str]):
        self._index = index
        self._characters = ["", *characters]
        self._columns = np.zeros(sys.maxunicode + 1, np.int32)
        self._columns[list(map(ord, characters))] = np.arange(1, len(self._characters))
        # The pages of these zeros take no memory until a node is built there.
        self._next = np.zeros((_MOST_CELLS // len(self._characters), len(self._characters)), "i4")
        self._is_end = np.zeros(len(self._next), np.bool_)
        self._is_end[_UNDECIDED] = True
        self._ahead: list[dict[str, list[_Place]]] = [{}, {}, {}]
        self._nodes = {frozenset[_Place](): _DEAD}
        self._start = self._node([(START, "")])

    def passes(self, texts: Sequence[str], whole: bool) -> Mask:
        """Which texts may be a `whole` form, or else may be the start of one."""
        codes, lengths = code_points("".join(texts)), lengths_of(texts)
        starts, nodes = offsets_of(lengths), np.full(len(texts), self._start)
        going, place = np.arange(len(texts)), 0
        while len(going := going[(lengths[going] > place) & (nodes[going] > _UNDECIDED)]):
            nodes[going] = self._step(nodes[going], self._columns[codes[starts[going] + place]])
            place += 1
        passed: Mask = self._is_end[nodes] if whole else nodes != _DEAD
        return passed

    def _step(self, nodes: NDArray[np.int64], columns: NDArray[np.int32]) -> NDArray[np.int32]:
        table, cells = self._next.reshape(-1), nodes * len(self._characters) + columns
        with _BUILDING:
            for cell in set(cells[table[cells] == _NOT_BUILT].tolist()):
                node, column = divmod(cell, len(self._characters))
                places = self._ahead[node].get(self._characters[column])
                table[cell] = self._node(places) if places else _DEAD
        after: NDArray[np.int32] = table[cells]
        return after

    def _node(self, places: list[_Place]) -> int:
        if (key := frozenset(places)) not in self._nodes:
            self._nodes[key] = self._new_node(key)
        return self._nodes[key]

    def _new_node(self, places: frozenset[_Place]) -> int:
        if (node := len(self._ahead)) == len(self._next):
            return _UNDECIDED
        states, is_end = [state for state, rest in places if not rest], False
        unread = [(state, rest) for state, rest in places if rest]
        for state in states:
            if len(states) > _MOST_STATES_IN_A_NODE:
                return _UNDECIDED
            by_text, _, silent, final = self._index[state]
            is_end |= bool(final)
            unread += [(move[0], text) for text, moves in by_text.items() for move in moves]
            states += {move[0] for move in silent}.difference(states)
        self._is_end[node] = is_end
        self._ahead.append({})
        for state, rest in unread:
            self._ahead[node].setdefault(rest[0], []).append((state, rest[1:]))
        return node
