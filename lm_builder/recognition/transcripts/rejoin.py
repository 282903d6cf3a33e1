"""A recognizer's output, from marked units back to words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from corpora.reading.lines import read_blocks, split_tokens
from corpora.support.errors import InputError, name_of
from corpora.support.progress import log
from segmentation.units.marking import WORD_START, WORD_TAG, Marking, Rejoined

LineFormat = Literal["text", "kaldi", "nbest"]

_HAS_MARK = re.compile(rf"\+\D.*|.*[^+]\+|.+@@|{WORD_START}.*|{WORD_TAG}").fullmatch
_RANKED_ID = re.compile(r"(.+)-([0-9]{1,9})").fullmatch
# Words such as c++ occur; this many marks that the marking leaves over are no accident.
_FEWEST_STRAY_MARKS, _STRAY_MARK_SHARE = 10, 0.05


@dataclass
class Rejoiner:
    """Rejoins the units of one file, and counts what was wrong with their markers."""

    marking: Marking
    faults: int = 0
    words: Counter[str] = field(default_factory=Counter)
    """The words rebuilt so far."""

    def rejoin(self, units: Sequence[str]) -> Rejoined:
        """The words of one utterance."""
        rejoined = self.marking.rejoin_units(units)
        self.faults += rejoined.faults
        self.words.update(rejoined.words)
        return rejoined

    def report(self, path: Path) -> None:
        """Say how many markers dangled."""
        if self.faults:
            log.warning(f"{name_of(path)}: dangling or contradictory markers: {self.faults:,}")


def check_marks(units: Iterable[str], marking: Marking | None, path: Path) -> None:
    """Refuse a file that is marked in another way than `marking`; `None` expects words."""
    counts = Counter(units)
    stray = [
        unit
        for unit in counts
        if "%" not in unit and _HAS_MARK(marking.parse(unit).text if marking else unit)
    ]
    if marking and any(marking.parse(unit).text != unit for unit in counts):
        # The marking is in use, so what it need not escape, such as `+36` under `tag`, is text.
        stray = [unit for unit in stray if "%" in marking.escape(marking.parse(unit).text)]
    if not stray:
        return
    number = sum(counts[unit] for unit in stray)
    taken_as = f"{marking.style} marking" if marking else "words"
    message = (
        f"read as {taken_as}, which leaves a mark in {number:,} of {counts.total():,} tokens, "
        f"such as {stray[0]!r:.40}; name the file's marking with --marking (and --marker)"
    )
    if number >= _FEWEST_STRAY_MARKS and number > _STRAY_MARK_SHARE * counts.total():
        raise InputError(message, path)
    log.warning(f"{name_of(path)}: {message}")


def split_rank(hypothesis_id: str, path: Path, line: int) -> tuple[str, int]:
    """The utterance and the rank in an id such as `news-07-2`."""
    parts = _RANKED_ID(hypothesis_id)
    if not parts:
        raise InputError(
            f"an n-best line starts with UTTERANCE-RANK, such as utt7-1, not {hypothesis_id!r:.40}",
            path,
            line,
        )
    return parts[1], int(parts[2])


def rejoin_lines(
    path: Path, rejoiner: Rejoiner, line_format: LineFormat = "text", merge: bool = False
) -> Iterator[str]:
    """Stream a file as words, in blocks of lines. `merge` drops repeated n-best hypotheses."""
    id_fields = 0 if line_format == "text" else 1
    seen: set[tuple[str, ...]] = set()
    merged = 0
    for block in read_blocks(path):
        rows = [split_tokens(line) for line in block.text[:-1].split("\n")]
        check_marks((unit for row in rows for unit in row[id_fields:]), rejoiner.marking, path)
        lines = []
        for line, row in enumerate(rows, block.first_line):
            words = rejoiner.rejoin(row[id_fields:]).words
            if line_format == "nbest" and row:
                hypothesis = (split_rank(row[0], path, line)[0], *words)
                if hypothesis in seen:
                    merged += 1
                    continue
                if merge:
                    seen.add(hypothesis)
            lines.append(" ".join(row[:id_fields] + words) + "\n")
        yield "".join(lines)
    if merge:
        log.info(f"duplicate hypotheses merged: {merged:,}")
