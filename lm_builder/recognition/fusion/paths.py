"""Hypotheses, the junctions at which they merge, and the lists that merged ones give."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from lm_builder.recognition.fusion.written_text import Written

Tokens = tuple[int, ...]

_PUNCTUATION = regex.compile(r"\p{P}+(?= |$)")


class Path(NamedTuple):
    """A hypothesis."""

    total: float
    tokens: Tokens
    written: bytes
    heard: float
    """The recognizer's own log probability."""
    text: Written
    junctions: "tuple[tuple[object, Path], ...]" = ()
    """The last few that it has passed, each with the hypothesis as it was there."""


class Reading(NamedTuple):
    """A whole text. It may join the start of one hypothesis to the end of another."""

    tokens: Tokens
    heard: float
    histories: list[Tokens]
    """What the recognizer had read before each token, and before the end."""

    @classmethod
    def of(cls, tokens: Tokens, heard: float) -> "Reading":
        """The text of one hypothesis."""
        return cls(tokens, heard, [tokens[:length] for length in range(len(tokens) + 1)])


@lru_cache(maxsize=4096)
def plain_words(written: bytes) -> tuple[str, ...]:
    """The words without their case and the punctuation after them."""
    return tuple(_PUNCTUATION.sub(" ", written.decode(errors="replace")).lower().split())


def junction_after(path: Path, token: int) -> object:
    """Hypotheses that agree in a word, and in the token that starts the next, go on alike.

    A word that comes again is another junction.
    """
    words = plain_words(path.written) or ("",)
    return words[-1], words.count(words[-1]), token, path.text.settled.matches.begun


class Merges:
    """The hypotheses that lost at a junction, kept for the lists."""

    def __init__(self) -> None:
        self._losers: defaultdict[Tokens, list[tuple[Path, Path]]] = defaultdict(list)

    def add(self, winner: Path, loser: Path) -> None:
        """Note that `winner` goes on for both."""
        self._losers[winner.tokens].append((winner, loser))

    def readings(self, finished: Iterable[Path]) -> Iterator[Reading]:
        """The distinct texts, best first: the finished ones, and those with a loser's start."""
        queue = [
            (-path.total, Reading.of(path.tokens, path.heard), path.written, len(path.tokens))
            for path in finished
        ]
        heapq.heapify(queue)
        seen = set()
        while queue:
            cost, reading, written, own = heapq.heappop(queue)
            if (words := plain_words(written)) in seen:
                continue
            seen.add(words)
            yield reading
            for length in range(1, own + 1):
                for winner, loser in self._losers.get(reading.tokens[:length], ()):
                    start = Reading.of(loser.tokens, loser.heard)
                    joined = Reading(
                        start.tokens + reading.tokens[length:],
                        reading.heard + loser.heard - winner.heard,
                        start.histories[:-1] + reading.histories[length:],
                    )
                    text = loser.written + written[len(winner.written) :]
                    behind = winner.total - loser.total
                    heapq.heappush(queue, (cost + behind, joined, text, len(loser.tokens)))
