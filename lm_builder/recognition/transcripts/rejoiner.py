"""Rejoining the units of one source, and counting what was wrong with them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from corpora.reading.lines import split_tokens
from corpora.reading.transcripts.utterance import Origin
from corpora.support.errors import InputError, name_of
from corpora.support.progress import log
from segmentation.units.marking import Marking, Rejoined
from segmentation.units.telling import check_marks

MAX_PAUSE = 2.0
"""Seconds. A speaker may hesitate inside a compound, but not for so long."""


@dataclass
class Rejoiner:
    """Turns what a recognizer wrote into words."""

    marking: Marking
    max_pause: float = MAX_PAUSE
    words: Counter[str] | None = None
    """If given, it counts the words rebuilt."""
    faults: int = field(default=0, init=False)
    pauses: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if not self.max_pause >= 0:
            raise InputError(f"the longest pause is {self.max_pause}; give 0 or more seconds")

    def check(self, units: Iterable[str], origin: Origin) -> None:
        """Refuse units that are marked in another way."""
        check_marks(units, self.marking, str(origin))

    def rejoin(self, units: str) -> str:
        """The words of one utterance."""
        if (words := self.marking.rejoin_plain(units)) is None:
            rejoined = self.peek(split_tokens(units))
            words, self.faults = " ".join(rejoined.words), self.faults + rejoined.faults
        if self.words is not None:
            self.words.update(split_tokens(words))
        return words

    def rejoin_timed(
        self, units: Sequence[str], starts: Sequence[float], ends: Sequence[float]
    ) -> list[tuple[str, range]]:
        """Each word with the places of its units. A long pause parts a word."""
        words, spans, faults = self.peek(units)
        timed: list[tuple[str, range]] = []
        for word, (first, end) in zip(words, spans, strict=True):
            pauses = [
                place
                for place in range(first + 1, end)
                if starts[place] - ends[place - 1] > self.max_pause
            ]
            if not pauses:
                timed.append((word, range(first, end)))
                continue
            self.pauses += len(pauses)
            for start, stop in pairwise([first, *pauses, end]):
                timed += [(part, range(start, stop)) for part in self.peek(units[start:stop]).words]
        self.faults += faults
        if self.words is not None:
            self.words.update(word for word, _ in timed)
        return timed

    def peek(self, units: Sequence[str]) -> Rejoined:
        """Rejoin without counting."""
        return self.marking.rejoin_units(units, recognized=True)

    def report(self, origin: Origin) -> None:
        """Say where the markers could not be followed."""
        if self.faults:
            log.warning(f"{name_of(origin)}: dangling or contradictory markers: {self.faults:,}")
        if self.pauses:
            log.warning(
                f"{name_of(origin)}: words parted at a pause of over {self.max_pause:g} s: "
                f"{self.pauses:,}"
            )
