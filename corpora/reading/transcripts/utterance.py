"""Utterances, and a set of them as a file or a caller gave it."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from corpora.reading.in_memory import Source
from corpora.support.errors import InputError

if TYPE_CHECKING:
    from corpora.reading.transcripts.table import UtteranceTable
    from corpora.support.memory.spool import Spool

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

    utterances: "UtteranceTable"
    layout: TranscriptFormat
    origin: Origin
    has_ids: bool
    """If not, the utterances are numbered from 1."""

    @classmethod
    def of(cls, utterances: Iterable[Utterance], layout: TranscriptFormat, origin: Origin) -> Self:
        """Gather utterances, of which all or none have an id."""
        has_ids = True

        def named() -> Iterator[Utterance]:
            nonlocal has_ids
            for number, utterance in enumerate(utterances, 1):
                if number == 1:
                    has_ids = bool(utterance.name)
                if has_ids != bool(utterance.name):
                    raise InputError(
                        "some utterances have an id and some have none; give each one an id",
                        origin,
                        utterance.line,
                    )
                yield utterance if has_ids else utterance._replace(name=str(number))

        gathered = _table_of(named())
        if repeat := gathered.first_repeat():
            raise InputError(
                f"the id {repeat.name!r:.60} is also on line {gathered[repeat.name].line}; give "
                "each utterance an id of its own",
                origin,
                repeat.line,
            )
        return cls(gathered, layout, origin, has_ids)

    @classmethod
    def of_lines(cls, lines: NumberedLines, origin: Origin) -> Self:
        """Plain text, with an utterance on each line."""
        numbered = _table_of(Utterance(str(line), text, line) for line, text in lines)
        return cls(numbered, "text", origin, has_ids=False)

    def with_entries(self, utterances: Iterable[Utterance]) -> Self:
        """The same source with other utterances."""
        return replace(self, utterances=_table_of(utterances))

    @property
    def entries(self) -> "Spool[Utterance]":
        """The utterances in order."""
        return self.utterances.in_order

    def ranked(self) -> dict[str, Sequence[int]]:
        """For each utterance of n-best lists, its hypotheses' places in `entries`, best first."""
        lists, ranks = defaultdict[str, "array[int]"](lambda: array("q")), array("q")
        for place, entry in enumerate(self.entries):
            name, rank = split_rank(entry.name, self.origin, entry.line)
            lists[name].append(place)
            ranks.append(rank)
        return {name: array("q", sorted(own, key=ranks.__getitem__)) for name, own in lists.items()}


def _table_of(utterances: Iterable[Utterance]) -> "UtteranceTable":
    """The table needs NumPy, without which `rejoin` starts much sooner."""
    from corpora.reading.transcripts.table import UtteranceTable

    return UtteranceTable(utterances)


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
