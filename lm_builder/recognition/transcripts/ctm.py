"""Time-marked units (CTM) back to time-marked words."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from corpora.reading.lines import read_lines, split_tokens
from corpora.support.errors import InputError
from lm_builder.recognition.transcripts.rejoin import Rejoiner, check_marks

_IS_NUMBER = re.compile(r"([0-9]{1,12}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?").fullmatch
_SILENCE = "<eps>"
_ROUNDED_CERTAINTY = 1.01  # Kaldi's posteriors can come out a little above 1.


class _TimedUnit(NamedTuple):
    start: Decimal  # Decimal keeps the file's own precision, with no binary rounding.
    duration: Decimal
    unit: str
    confidence: float | None


def rejoin_ctm(path: Path, rejoiner: Rejoiner) -> Iterator[str]:
    """A line for each word: it spans its units, and its confidence is the product of theirs."""
    comments = []
    channels: defaultdict[str, list[_TimedUnit]] = defaultdict(list)
    for line, text in read_lines(path):
        fields = split_tokens(text)
        if text.startswith(";;"):
            comments.append(text + "\n")
        elif fields:
            timed = _parse(fields, path, line)
            if timed.unit != _SILENCE:
                channels[" ".join(fields[:2])].append(timed)
    units = (timed.unit for channel in channels.values() for timed in channel)
    check_marks(units, rejoiner.marking, path)
    yield from comments
    for name, channel in channels.items():
        channel.sort(key=lambda timed: timed.start)
        words, spans, _ = rejoiner.rejoin([timed.unit for timed in channel])
        for word, (first, end) in zip(words, spans, strict=True):
            yield f"{name} {_word_fields(word, channel[first:end])}\n"


def _parse(fields: Sequence[str], path: Path, line: int) -> _TimedUnit:
    if len(fields) not in (5, 6) or not all(map(_IS_NUMBER, [*fields[2:4], *fields[5:]])):
        raise InputError(
            "expected UTTERANCE CHANNEL START DURATION UNIT [CONFIDENCE], with numbers such as "
            f"0.25, not {' '.join(fields)!r:.80}",
            path,
            line,
        )
    confidence = float(fields[5]) if len(fields) == 6 else None
    if confidence is not None and confidence > _ROUNDED_CERTAINTY:
        raise InputError(f"the confidence {fields[5]} is above 1; give a probability", path, line)
    return _TimedUnit(Decimal(fields[2]), Decimal(fields[3]), fields[4], confidence)


def _word_fields(word: str, units: Sequence[_TimedUnit]) -> str:
    start = units[0].start
    end = max(timed.start + timed.duration for timed in units)
    confidences = [timed.confidence for timed in units if timed.confidence is not None]
    confidence = f" {math.prod(confidences):.4f}" if confidences else ""
    return f"{start:f} {end - start:f} {word}{confidence}"
