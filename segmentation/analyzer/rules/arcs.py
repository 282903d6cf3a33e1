"""The arcs of a transducer, and their index for searching from one side."""

from typing import NamedTuple

from segmentation.analyzer.rules.flags import Flag

START, FINAL = 0, 1
_MAX_FOLDED_ARCS = 1_000


class Arc(NamedTuple):
    """Pairs a piece of a form with a piece of its reading."""

    surface: str
    lexical: str
    target: int
    cut: bool = False
    """Whether a morph begins here."""
    weight: float = 0.0
    flag: Flag | None = None
    """Only on an arc that spells nothing."""
    analyzes: bool = True
    generates: bool = True
    listed: bool = True
    """False on the way into a regular expression, whose forms are not worth listing."""


Move = tuple[int, str, bool, float, Flag | None]
"""An arc seen from one side: target, output, cut, weight and flag."""


class Moves(NamedTuple):
    """The ways out of a state."""

    by_text: dict[str, list[Move]]
    lengths: dict[str, list[int]]
    """The rising lengths of the texts that begin with each character."""
    silent: list[Move]
    """Those that read nothing."""
    final: list[Move]
    """Those that read nothing and end a path."""


class Index(dict[int, Moves]):
    """Indexes each state for analysis or for generation when a search first comes to it."""

    def __init__(self, arcs: list[list[Arc]], analysis: bool):
        self._arcs, self._analysis = arcs, analysis

    def __missing__(self, state: int) -> Moves:
        by_text: dict[str, list[Move]] = {}
        for text, move in self._folded(state) or self._own(state):
            by_text.setdefault(text, []).append(move)
        empty = by_text.pop("", [])
        lengths: dict[str, list[int]] = {}
        for first, length in sorted({(text[0], len(text)) for text in by_text}):
            lengths.setdefault(first, []).append(length)
        final = [move for move in empty if move[0] == FINAL and not move[4]]
        silent = [move for move in empty if move[0] != FINAL or move[4]]
        if state == FINAL:
            final.append((FINAL, "", False, 0.0, None))
        self[state] = moves = Moves(by_text, lengths, silent, final)
        return moves

    def _own(self, state: int) -> list[tuple[str, Move]]:
        arcs = self._arcs[state]
        if self._analysis:
            return [
                (arc.surface, (arc.target, arc.lexical, arc.cut, arc.weight, arc.flag))
                for arc in arcs
                if arc.analyzes
            ]
        return [
            (arc.lexical, (arc.target, arc.surface, False, arc.weight, arc.flag))
            for arc in arcs
            if arc.generates
        ]

    def _folded(self, state: int) -> list[tuple[str, Move]] | None:
        """The moves, with silent ones joined to what follows, since each step of a search is dear.

        `None` if that makes too many, as a silent cycle does.
        """
        folded, room = [], _MAX_FOLDED_ARCS
        pending = self._own(state)[::-1]
        while pending:
            text, move = pending.pop()
            target, output, cut, weight, flag = move
            if text or flag or target == FINAL:
                folded.append((text, move))
                continue
            room -= len(self._arcs[target])
            if room < 0:
                return None
            pending += [
                (read, (after, output + written, cut or cuts, weight + cost, guard))
                for read, (after, written, cuts, cost, guard) in reversed(self._own(target))
            ]
        return folded
