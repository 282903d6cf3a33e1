"""Time-marked units (CTM) back to time-marked words, as a stream."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines, split_tokens
from corpora.reading.transcripts.ctm import COMMENT, NO_SPEECH, NO_TIME, CtmLine, parse_ctm
from corpora.reading.transcripts.utterance import NumberedLines
from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM
from lm_builder.recognition.transcripts.rejoiner import Rejoiner

_ROUNDED_CERTAINTY = 1.01  # Kaldi's posteriors can come out a little above 1.
_HELD_UNITS = 10_000
_Channel = tuple[str, str]


def may_stream(source: Source, encoding: str) -> bool:
    """Whether a CTM need not be held whole: it is in order, or cannot be read twice to see."""
    if not isinstance(source, Path):
        return False
    if source == STANDARD_STREAM or not source.is_file():
        return True
    latest: dict[_Channel, float] = {}
    recording, channels = "", set[_Channel]()
    for _, text in read_lines(source, encoding):
        try:
            name, channel, written, _ = text.split(None, 3)
            start = -math.inf if written == NO_TIME else float(written)
        except ValueError:
            continue  # A comment, or a fault that rejoining will name.
        if name != recording:
            latest.update(dict.fromkeys(channels, math.inf))
            recording, channels = name, set()
        if -math.inf < start < latest.get((name, channel), -math.inf):
            return False
        latest[name, channel] = start
        channels.add((name, channel))
    return True


class CtmRejoiner:
    """Holds the units of the current recording, or of all if the file is not in order."""

    def __init__(self, source: Source, rejoiner: Rejoiner, streaming: bool) -> None:
        self._source, self._rejoiner, self._streaming = source, rejoiner, streaming
        self._held: dict[_Channel, list[CtmLine]] = {}
        self._recording = ""
        self._written_until: dict[_Channel, float] = {}

    def feed(self, lines: NumberedLines) -> list[str]:
        """Take more lines, and give the lines of the words that are now complete."""
        entries, output = [], []
        for line, text in lines:
            if entry := parse_ctm(text, self._source, line):
                if entry.token not in NO_SPEECH:
                    entries.append((line, entry))
            elif text.lstrip().startswith(COMMENT):
                output.append(text)
        self._rejoiner.check((entry.token for _, entry in entries), self._source)
        for line, entry in entries:
            if self._streaming and entry.recording != self._recording:
                output += self.finish()
                self._recording = entry.recording
            if (channel := entry[:2]) in self._written_until:
                self._check_order(entry, line)
            self._held.setdefault(channel, []).append(entry)
        if self._streaming:
            for channel, held in self._held.items():
                if len(held) > _HELD_UNITS:
                    output += self._release_start(channel, held)
        return output

    def finish(self) -> list[str]:
        """The lines of all the words that are still held."""
        output = [
            line for held in self._held.values() for line in self._word_lines(_in_order(held))
        ]
        self._written_until.update(dict.fromkeys(self._held, math.inf))
        self._held.clear()
        return output

    def _check_order(self, entry: CtmLine, line: int) -> None:
        if _has_time(entry) and float(entry.start) < self._written_until[entry[:2]]:
            raise InputError(
                f"the words of {entry.recording!r:.60} up to here are already written; give the "
                "CTM as a file, or sort it first with `sort -s -k1,2 -k3,3n`",
                self._source,
                line,
            )

    def _release_start(self, channel: _Channel, held: list[CtmLine]) -> list[str]:
        """Write a long channel up to the start of a word that is well before its end."""
        held[:] = _in_order(held)
        spans = self._rejoiner.peek([entry.token for entry in held]).spans
        latest = len(held) - _HELD_UNITS // 2
        cut = max((first for first, _ in spans if first <= latest), default=0)
        released, held[:] = held[:cut], held[cut:]
        if cut and all(map(_has_time, held)):
            self._written_until[channel] = float(held[0].start)
        return list(self._word_lines(released))

    def _word_lines(self, entries: list[CtmLine]) -> Iterator[str]:
        """A line with no time, such as NIST's `<ALT>`, parts words and is passed on."""
        for has_time, group in groupby(entries, _has_time):
            units = list(group)
            if not has_time:
                yield from (" ".join([*entry[:5], *split_tokens(entry.rest)]) for entry in units)
                continue
            starts = [float(unit.start) for unit in units]
            ends = [start + float(unit.duration) for start, unit in zip(starts, units, strict=True)]
            tokens = [unit.token for unit in units]
            for word, places in self._rejoiner.rejoin_timed(tokens, starts, ends):
                last = units[max(places, key=ends.__getitem__)]
                yield _word_line(word, units[places.start : places.stop], last)


def _has_time(entry: CtmLine) -> bool:
    return entry.start != NO_TIME and entry.duration != NO_TIME


def _in_order(entries: list[CtmLine]) -> list[CtmLine]:
    """Sort by time, but not across the lines that have none."""
    return [
        entry
        for has_time, group in groupby(entries, _has_time)
        for entry in (sorted(group, key=lambda unit: float(unit.start)) if has_time else group)
    ]


def _word_line(word: str, units: Sequence[CtmLine], last: CtmLine) -> str:
    """A word spans its units, and takes the columns after the confidence from the first."""
    first = units[0]
    start, duration = first.start, first.duration
    if last is not first:
        # Decimal keeps the file's own precision, with no binary rounding.
        duration = f"{Decimal(last.start) + Decimal(last.duration) - Decimal(start):f}"
    rest = _merged_columns(*[unit.rest for unit in units])
    return f"{first.recording} {first.channel} {start} {duration} {word}{rest}"


@lru_cache(maxsize=1 << 14)
def _merged_columns(*rests: str) -> str:
    if not (rows := [rest.split() for rest in rests if rest]):
        return ""
    return " ".join(["", _confidence([row[0] for row in rows]), *rows[0][1:]])


def _confidence(written: list[str]) -> str:
    """The product of probabilities, or the lowest of other scores."""
    scores = {text: float(text) for text in written if "a" not in text.lower()}  # Not NA or nan.
    if not scores:
        return written[0]
    if all(0 <= score <= _ROUNDED_CERTAINTY for score in scores.values()):
        return f"{math.prod(scores.get(text, 1) for text in written):.4f}"
    return min(scores, key=scores.__getitem__)
