"""Utterances, and a set of them as a file or a caller gave it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from corpora.reading.in_memory import Source
from corpora.support.errors import InputError

TranscriptFormat = Literal["text", "kaldi", "nbest", "trn", "stm", "ctm", "jsonl", "csv", "tsv"]
Origin = Source | str
"""What messages name: a file, or data in memory."""
NumberedLines = Iterable[tuple[int, str]]

_RANKED_ID = re.compile(r"(.+)-([0-9]{1,9})").fullmatch


class Span(NamedTuple):
    """A stretch of one channel of a recording, in seconds."""

    recording: str
    channel: str
    start: float
    end: float


class TimedTokens(NamedTuple):
    """The tokens of one channel of a CTM, in order of time."""

    tokens: Sequence[str]
    starts: Sequence[float]
    ends: Sequence[float]


class Utterance(NamedTuple):
    """One transcript, with its text as it was written."""

    name: str
    """Its id; empty while it has none."""
    text: str
    line: int
    speaker: str | None = None
    span: Span | None = None
    timed: TimedTokens | None = None
    alternated: str | None = None
    """The text with its alternations, `{ um / uh }`, if it has any; `text` takes the first."""


@dataclass(frozen=True)
class Transcripts:
    """The utterances of one source, in its order."""

    utterances: dict[str, Utterance]
    layout: TranscriptFormat
    origin: Origin
    has_ids: bool
    """If not, the utterances are numbered from 1."""

    @classmethod
    def of(cls, utterances: Iterable[Utterance], layout: TranscriptFormat, origin: Origin) -> Self:
        """Gather utterances, of which all or none have an id."""
        named: dict[str, Utterance] = {}
        has_ids = True
        for number, utterance in enumerate(utterances, 1):
            if number == 1:
                has_ids = bool(utterance.name)
            if has_ids != bool(utterance.name):
                raise InputError(
                    "some utterances have an id and some have none; give each one an id",
                    origin,
                    utterance.line,
                )
            if not has_ids:
                utterance = utterance._replace(name=str(number))
            if (first := named.setdefault(utterance.name, utterance)) is not utterance:
                raise InputError(
                    f"the id {utterance.name!r:.60} is also on line {first.line}; give each "
                    "utterance an id of its own",
                    origin,
                    utterance.line,
                )
        return cls(named, layout, origin, has_ids)

    def ranked(self) -> dict[str, list[Utterance]]:
        """The hypotheses of each utterance of n-best lists, best first."""
        lists: dict[str, list[tuple[int, int, Utterance]]] = {}
        for place, entry in enumerate(self.utterances.values()):
            name, rank = split_rank(entry.name, self.origin, entry.line)
            lists.setdefault(name, []).append((rank, place, entry))
        return {name: [entry for *_, entry in sorted(listed)] for name, listed in lists.items()}


def split_rank(hypothesis_id: str, origin: Origin, line: int) -> tuple[str, int]:
    """The utterance and the rank in an id such as `news-07-2`."""
    parts = _RANKED_ID(hypothesis_id)
    if not parts:
        raise InputError(
            f"an n-best line starts with UTTERANCE-RANK, such as utt7-1, not {hypothesis_id!r:.40}",
            origin,
            line,
        )
    return parts[1], int(parts[2])
