"""L: the transducer from phones or tokens to units. It allows only legal joins."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from corpora.tokens import Ids
from lm_builder.export.kaldi.fst import ARC, EPSILON, Fst
from lm_builder.export.units.lexicon import Place

Labels = tuple[int, ...]

_START = len(Place)
_HALF = math.log(2)
# Disambiguation symbols with a fixed job; those of the entries follow.
_BACKOFF, _SILENCE, _TAG, _FIRST_FREE = range(4)


class LabelledEntry(NamedTuple):
    """A lexicon entry in the labels of a graph."""

    output: int
    source: Place
    target: Place
    inputs: Labels
    cost: float = 0


class TokenLabels(NamedTuple):
    """The input labels of a CTC model's L: variants of its tokens, and of two symbols of no frame.

    A spelling that needs disambiguating ends in a variant of its last token. Determinising then
    leaves each unit on an arc that reads a frame.
    """

    tokens: int

    @property
    def joint(self) -> int:
        """The symbol for backing off, and for a word boundary that has no token."""
        return self.tokens

    @property
    def edge(self) -> int:
        """The symbol for the start and the end of the utterance."""
        return self.tokens + 1

    def label(self, symbol: int, variant: int = 0) -> int:
        """The label of a token or another symbol."""
        return 1 + symbol + variant * (self.tokens + 2)

    def symbols(self, labels: Ids) -> Ids:
        """The symbol of each label. An epsilon is a `joint`."""
        return np.where(labels == EPSILON, self.joint, (labels - 1) % (self.tokens + 2))


def phone_lexicon(
    entries: Sequence[LabelledEntry], first_mark: int, backoff: int, tag: int | None, silence: int
) -> tuple[Fst, range]:
    """`L_disambig`, with optional silence between words, and its labels from `#0` on."""
    builder = _Builder(first_mark + _BACKOFF, backoff)

    def after_pause(state: int) -> int:
        target = builder.step(state, cost=_HALF)
        builder.arc(builder.step(state, silence, cost=_HALF), target, first_mark + _SILENCE)
        return target

    def after_tag(state: int) -> int:
        return state if tag is None else builder.step(state, first_mark + _TAG, tag)

    opening, paused = after_pause(_START), after_pause(Place.AFTER)
    closed = after_tag(paused)
    builder.arc(after_tag(opening), Place.BEFORE)
    builder.arc(closed, Place.BEFORE)
    # mkgraph.sh adds up equal paths, so no epsilon may lead from one back-off loop to another.
    finals: list[int] = [Place.BEFORE] if tag is None else [opening, builder.step(closed)]
    builder.allow_backoff([Place.BEFORE, Place.OPENED, Place.INSIDE])
    if tag is not None:
        builder.allow_backoff([paused, *finals])
    numbers = _disambiguation_numbers(entries)
    builder.add_entries(entries, numbers, lambda inputs, number: (*inputs, first_mark + number))
    marks = range(first_mark, first_mark + max([_TAG, *numbers.values()]) + 1)
    return builder.finished(finals), marks


def without_marks(lexicon: Fst, marks: range) -> Fst:
    """Kaldi's `L`, for training and alignment."""
    sources = np.repeat(np.arange(len(lexicon.final_costs)), np.diff(lexicon.first_arc))
    kept = lexicon.arcs["input"] != marks[_BACKOFF]
    arcs = lexicon.arcs[kept]
    arcs["input"][arcs["input"] >= marks.start] = EPSILON
    return Fst.of(sources[kept], arcs, lexicon.final_costs, "output")._replace(start=lexicon.start)


def token_lexicon(
    entries: Sequence[LabelledEntry],
    labels: TokenLabels,
    backoff: int,
    tag: int | None,
    separator: int | None,
) -> Fst:
    """L for a CTC model. Its separator must stand between words, and may follow the last."""
    builder = _Builder(labels.label(labels.joint, _BACKOFF), backoff)
    gap = labels.joint if separator is None else separator
    if tag is None:
        builder.arc(_START, Place.BEFORE)
        closed: int = Place.AFTER
        parted = builder.step(closed, EPSILON if separator is None else labels.label(separator))
    else:
        builder.arc(_START, Place.BEFORE, labels.label(labels.edge, _TAG), tag)
        closed = builder.step(Place.AFTER, labels.label(labels.edge, _TAG), tag)
        parted = builder.step(Place.AFTER, labels.label(gap, _TAG), tag)
    builder.arc(parted, Place.BEFORE)
    # A lone `▁` has no token of its own, so it goes on the boundary before it.
    silent = {entry.output: entry.cost for entry in entries if not entry.inputs}
    for variant, (output, cost) in enumerate(silent.items(), _FIRST_FREE):
        builder.arc(_START, Place.OPENED, labels.label(labels.edge, variant), output, cost)
        builder.arc(Place.AFTER, Place.OPENED, labels.label(gap, variant), output, cost)
    builder.allow_backoff([Place.BEFORE, Place.OPENED, Place.INSIDE])
    if silent or tag is not None:
        builder.allow_backoff([_START, Place.AFTER])
    spelled = [entry for entry in entries if entry.inputs]
    builder.add_entries(
        spelled,
        _disambiguation_numbers(spelled),
        lambda inputs, number: (*inputs[:-1], labels.label(inputs[-1] - 1, number)),
    )
    return builder.finished([_START, closed, *([] if separator is None else [parted])])


class _Builder:
    """The first states are the places in a word, and then the start."""

    def __init__(self, backoff_input: int, backoff_output: int):
        self._backoff = backoff_input, backoff_output
        self._states = count(_START + 1)
        self._sources: list[int] = []
        self._arcs: list[tuple[int, int, float, int]] = []

    def arc(
        self, source: int, target: int, label: int = EPSILON, output: int = EPSILON, cost: float = 0
    ) -> None:
        self._sources.append(source)
        self._arcs.append((label, output, cost, target))

    def step(self, state: int, label: int = EPSILON, output: int = EPSILON, cost: float = 0) -> int:
        target = next(self._states)
        self.arc(state, target, label, output, cost)
        return target

    def allow_backoff(self, states: Iterable[int]) -> None:
        for state in states:
            self.arc(state, state, *self._backoff)

    def add_entries(
        self,
        entries: Iterable[LabelledEntry],
        numbers: dict[tuple[Labels, int], int],
        marked: Callable[[Labels, int], Labels],
    ) -> None:
        # A unit that may or may not end its word is spelled once, which keeps graphs small.
        either = next(self._states)
        self.arc(either, Place.INSIDE)
        self.arc(either, Place.AFTER)
        paths: defaultdict[tuple[int, Labels, int, float], set[int]] = defaultdict(set)
        for entry in entries:
            paths[entry.source, entry.inputs, entry.output, entry.cost].add(entry.target)
        for (state, inputs, output, cost), targets in paths.items():
            if number := numbers.get((inputs, output)):
                inputs = marked(inputs, number)
            for label in inputs[:-1]:
                state, output, cost = self.step(state, label, output, cost), EPSILON, 0
            self.arc(state, either if len(targets) > 1 else min(targets), inputs[-1], output, cost)

    def finished(self, finals: Sequence[int]) -> Fst:
        final_costs = np.full(next(self._states), np.inf, np.float32)
        final_costs[list(finals)] = 0
        sources, arcs = np.array(self._sources, np.int32), np.array(self._arcs, ARC)
        return Fst.of(sources, arcs, final_costs, "output")._replace(start=_START)


def _disambiguation_numbers(entries: Iterable[LabelledEntry]) -> dict[tuple[Labels, int], int]:
    """A number for each spelling that another unit shares, or that begins a longer one."""
    outputs: defaultdict[Labels, set[int]] = defaultdict(set)
    for entry in entries:
        outputs[entry.inputs].add(entry.output)
    prefixes = {inputs[:length] for inputs in outputs for length in range(len(inputs))}
    return {
        (inputs, output): number
        for inputs, sharing in outputs.items()
        if len(sharing) > 1 or inputs in prefixes
        for number, output in enumerate(sorted(sharing), _FIRST_FREE)
    }
