"""CTM: one time-marked token on each line, as Kaldi, NeMo and NIST's SCTK write it."""

import math
import re
import sys
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from corpora.reading.lines import split_tokens
from corpora.reading.transcripts.alternations import CLOSE, OPEN, OR, with_first_reading
from corpora.reading.transcripts.utterance import (
    NumberedLines,
    Origin,
    Span,
    TimedTokens,
    Utterance,
)
from corpora.support.errors import InputError

COMMENT = ";;"
NO_TIME = "*"
NUMBER = r"[-+]?(?:[0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
NO_SPEECH = frozenset(("<eps>", "<b>"))
"""Kaldi's silence and NeMo's blank."""
ALTERNATION = {"<ALT_BEGIN>": OPEN, "<ALT>": OR, "<ALT_END>": CLOSE}

_FIELD = r"[^ \t\r\v\f]++"
_TIME = rf"{NUMBER}|\*"
match_ctm = re.compile(
    rf"\s*+({_FIELD})\s++({_FIELD})\s++({_TIME})\s++({_TIME})\s++({_FIELD})"
    rf"((?:\s++(?:{NUMBER}|(?i:NA|<NA>|nan|[-+]?inf))(?:\s++{_FIELD})*+)?)\s*+",
    re.ASCII,
).fullmatch


class CtmLine(NamedTuple):
    """The fields of one line, as they were written."""

    recording: str
    channel: str
    start: str
    duration: str
    token: str
    rest: str
    """The confidence, the token's type and the speaker, as far as they are there."""


def parse_ctm(text: str, origin: Origin, line: int) -> CtmLine | None:
    """Read one line. A comment or a blank line gives nothing."""
    if text.startswith(COMMENT):
        return None
    if found := match_ctm(text):
        return CtmLine._make(found.groups())
    if not text.strip() or text.lstrip().startswith(COMMENT):
        return None
    raise InputError(
        "expected UTTERANCE CHANNEL START DURATION WORD [CONFIDENCE ...], with numbers such as "
        f"0.25, not {text.strip()!r:.80}",
        origin,
        line,
    )


class _Channel:
    """Gathers the tokens of one channel. A whole alternation counts as one token."""

    def __init__(self, line: int, first: CtmLine) -> None:
        self.line = line
        self.speaker = next(iter(split_tokens(first.rest)[2:]), "NA")
        self.tokens: list[str] = []
        self.starts, self.ends = array("d"), array("d")
        self.depth = 0

    def add(self, entry: CtmLine) -> None:
        timed = NO_TIME not in (entry.start, entry.duration)
        start = float(entry.start) if timed else self.ends[-1] if self.ends else 0.0
        end = start + float(entry.duration) if timed else start
        mark = None if timed else ALTERNATION.get(entry.token.upper())
        if self.depth:
            self.tokens[-1] += f" {mark or entry.token}"
            if timed and self.starts[-1] == self.ends[-1]:
                self.starts[-1] = start
            self.ends[-1] = max(self.ends[-1], end)
        elif entry.token not in NO_SPEECH:
            self.tokens.append(mark or sys.intern(entry.token))
            self.starts.append(start)
            self.ends.append(end)
        self.depth = max(self.depth + (mark == OPEN) - (mark == CLOSE), 0)

    def in_order(self) -> TimedTokens:
        order = sorted(range(len(self.tokens)), key=self.starts.__getitem__)
        return TimedTokens(
            [self.tokens[place] for place in order],
            array("d", map(self.starts.__getitem__, order)),
            array("d", map(self.ends.__getitem__, order)),
        )


def ctm_utterances(lines: NumberedLines, origin: Origin) -> Iterator[Utterance]:
    """One utterance for each channel. Its id names the channel if the recording has several."""
    channels: dict[tuple[str, str], _Channel] = {}
    for line, text in lines:
        if entry := parse_ctm(text, origin, line):
            if (channel := channels.get(entry[:2])) is None:
                channel = channels[entry[:2]] = _Channel(line, entry)
            channel.add(entry)
    counts = Counter(recording for recording, _ in channels)
    for recording, name in list(channels):
        channel = channels.pop((recording, name))
        timed = channel.in_order()
        utterance = Utterance(
            name=recording if counts[recording] == 1 else f"{recording}-{name}",
            text=" ".join(timed.tokens),
            line=channel.line,
            speaker=None if channel.speaker in ("NA", "<NA>", "unknown") else channel.speaker,
            span=Span(recording, name, 0, math.inf),
            timed=timed,
        )
        yield with_first_reading(utterance, origin)
