"""Cutting recordings of any length, at pauses, into windows that a model can hear at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from corpora.support.errors import InputError
from corpora.support.progress import progress
from lm_builder.recognition.acoustic.audio.recording import SAMPLE_RATE, Recording, Samples

Result = TypeVar("Result")

_GRID = 1280
"""Cuts fall on multiples of 80 ms, and so between the frames of every usual model."""
_PAUSE_STEPS = 5
_BATCHES_TO_SORT = 4


class Window(NamedTuple):
    """A stretch of a recording."""

    start: float
    """In seconds."""
    samples: Samples

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        return len(self.samples) / SAMPLE_RATE

    @property
    def is_steady(self) -> bool:
        """Whether no moment has twice the usual power, as in hiss or hum but not in speech."""
        steps = self.samples[: len(self.samples) // _GRID * _GRID].reshape(-1, _GRID).var(axis=1)
        return self.seconds >= 1 and bool(steps.max() <= 2 * np.median(steps))

    def cut_at_pause(self, earliest: float, latest: float) -> tuple["Window", "Window"]:
        """The parts before and after the quietest moment between two times."""
        first, last = (int(time * SAMPLE_RATE) // _GRID for time in (earliest, latest))
        steps = self.samples[first * _GRID : last * _GRID].reshape(-1, _GRID)
        loudness = np.convolve(steps.var(axis=1), np.bartlett(_PAUSE_STEPS + 2), "valid")
        place = (last - 1 - int(loudness[::-1].argmin()) - (_PAUSE_STEPS + 1) // 2) * _GRID
        rest = Window(self.start + place / SAMPLE_RATE, self.samples[place:])
        return Window(self.start, self.samples[:place]), rest


def windows_of(recording: Recording, longest: float) -> Iterator[Window]:
    """Windows of at most `longest` seconds that hold every sample once."""
    rest = Window(0.0, np.zeros(0, np.float32))
    for block in recording.blocks():
        rest = Window(rest.start, np.concatenate([rest.samples, block]))
        while rest.seconds > longest:
            # A scrap at the end would be heard with no context.
            window, rest = rest.cut_at_pause(longest / 2, min(longest, rest.seconds - 2))
            yield window
    yield rest


def hear_in_batches(
    recordings: Sequence[Recording],
    hear: Callable[[list[Window]], list[Result]],
    longest: float,
    batch_size: int,
) -> Iterator[tuple[str, list[Result] | InputError]]:
    """What `hear` makes of each recording's windows, or why the recording could not be read."""

    def each_window() -> Iterator[tuple[str, Window | InputError]]:
        for recording in recordings:
            try:
                yield from ((recording.name, window) for window in windows_of(recording, longest))
            except InputError as error:
                yield recording.name, error

    def each_result() -> Iterator[tuple[str, Result | InputError]]:
        heard_seconds = 0.0
        for pool in _in_lists(each_window(), _BATCHES_TO_SORT * batch_size):
            entries = dict(enumerate(entry for _, entry in pool))
            windows = {place: one for place, one in entries.items() if isinstance(one, Window)}
            results: dict[int, Result] = {}
            # Windows of one length end together, which keeps a batch full.
            by_length = sorted(windows, key=lambda place: windows[place].seconds)
            for places in _in_lists(by_length, batch_size):
                batch = [windows[place] for place in places]
                results.update(zip(places, hear(batch), strict=True))
                heard_seconds += sum(window.seconds for window in batch)
                begun = sum(not window.start for window in batch)
                bar.advance(begun, f"{heard_seconds / 60:.1f} minutes of audio")
            for place, (name, entry) in enumerate(pool):
                yield name, entry if isinstance(entry, InputError) else results[place]

    with progress("Listening", len(recordings)) as bar:
        for name, group in groupby(each_result(), key=lambda named: named[0]):
            found = [result for _, result in group]
            whole = [result for result in found if not isinstance(result, InputError)]
            yield name, found[-1] if isinstance(found[-1], InputError) else whole


def _in_lists(items: Iterable[Result], size: int) -> Iterator[list[Result]]:
    for _, group in groupby(enumerate(items), key=lambda numbered: numbered[0] // size):
        yield [item for _, item in group]
