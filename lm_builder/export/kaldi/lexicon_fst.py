"""L: the transducer from phones or tokens to units. It allows only legal joins."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from lm_builder.export.lexicon import Place

EPSILON = 0
_HALF = math.log(2)
# Disambiguation symbols with a fixed job; those of the entries follow.
_BACKOFF, _SILENCE, _TAG, _FIRST_FREE = range(4)


@dataclass(frozen=True)
class LabelledEntry:
    """A lexicon entry in the labels of a graph."""

    output: int
    source: Place
    target: Place
    inputs: tuple[int, ...]


class LexiconFst:
    """L in OpenFst's text format. Its input label for `#k` is `first_disambiguation + k`.

    Between words, and only there, comes an optional `silence` or a required `separator`.
    """

    def __init__(
        self,
        entries: Sequence[LabelledEntry],
        first_disambiguation: int,
        backoff: int,
        tag: int | None,
        silence: int | None = None,
        separator: int | None = None,
    ):
        self._first_disambiguation = first_disambiguation
        self._backoff, self._tag, self._silence = backoff, tag, silence
        self._states = count(len(Place))
        self._lines: list[str] = []
        numbers = _disambiguation_numbers(entries)
        self.disambiguation_labels = range(
            first_disambiguation, first_disambiguation + max([_TAG, *numbers.values()]) + 1
        )
        self._add_word_boundaries(separator)
        self._add_entries(entries, numbers)

    @property
    def text(self) -> str:
        """The arcs and final states. The first line leaves the start state."""
        return "\n".join([*self._lines, ""])

    def _add_word_boundaries(self, separator: int | None) -> None:
        opening = self._after_pause(next(self._states))
        self._make_final(opening)
        self._arc(self._after_tag(opening), Place.BEFORE)
        paused = self._after_pause(Place.AFTER)
        if self._tag is not None:
            self._allow_backoff(paused)
        closed = self._after_tag(paused)
        self._make_final(closed)
        if separator is not None:
            closed = self._step(closed, separator)
            self._make_final(closed)
        self._arc(closed, Place.BEFORE)
        for place in (Place.BEFORE, Place.OPENED, Place.INSIDE):
            self._allow_backoff(place)

    def _add_entries(
        self, entries: Iterable[LabelledEntry], numbers: dict[tuple[tuple[int, ...], int], int]
    ) -> None:
        # A unit that may or may not end its word is spelled once, which keeps graphs small.
        either = next(self._states)
        self._arc(either, Place.INSIDE)
        self._arc(either, Place.AFTER)
        paths: defaultdict[tuple[Place, tuple[int, ...], int], list[int]] = defaultdict(list)
        for entry in entries:
            paths[entry.source, entry.inputs, entry.output].append(entry.target)
        for (source, inputs, output), targets in paths.items():
            if number := numbers.get((inputs, output)):
                inputs = (*inputs, self._first_disambiguation + number)
            state = int(source)
            for label in inputs[:-1]:
                state, output = self._step(state, label, output), EPSILON
            self._arc(state, either if len(set(targets)) > 1 else targets[0], inputs[-1], output)

    def _after_pause(self, state: int) -> int:
        if self._silence is None:
            return self._step(state, EPSILON)
        target = self._step(state, EPSILON, cost=_HALF)
        silent = self._step(state, self._silence, cost=_HALF)
        self._arc(silent, target, self._first_disambiguation + _SILENCE)
        return target

    def _after_tag(self, state: int) -> int:
        if self._tag is None:
            return state
        return self._step(state, self._first_disambiguation + _TAG, self._tag)

    def _make_final(self, state: int) -> None:
        self._lines.append(f"{state:d}")
        self._allow_backoff(state)

    def _allow_backoff(self, state: int) -> None:
        self._arc(state, state, self._first_disambiguation + _BACKOFF, self._backoff)

    def _step(self, state: int, label: int, output: int = EPSILON, cost: float = 0) -> int:
        target = next(self._states)
        self._arc(state, target, label, output, cost)
        return target

    def _arc(
        self, source: int, target: int, label: int = EPSILON, output: int = EPSILON, cost: float = 0
    ) -> None:
        self._lines.append(f"{source:d} {target:d} {label} {output} {cost:g}")


def _disambiguation_numbers(
    entries: Iterable[LabelledEntry],
) -> dict[tuple[tuple[int, ...], int], int]:
    """A number for each spelling that another unit shares, or that begins a longer one."""
    outputs: defaultdict[tuple[int, ...], set[int]] = defaultdict(set)
    for entry in entries:
        outputs[entry.inputs].add(entry.output)
    prefixes = {inputs[:length] for inputs in outputs for length in range(len(inputs))}
    return {
        (inputs, output): number
        for inputs, sharing in outputs.items()
        if len(sharing) > 1 or inputs in prefixes
        for number, output in enumerate(sorted(sharing), _FIRST_FREE)
    }
