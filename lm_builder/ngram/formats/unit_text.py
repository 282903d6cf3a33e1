"""Reading text that is already cut into units."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpora.reading.lines import TextBlock, read_blocks, read_lines, split_tokens
from corpora.reserved import RESERVED, SENTENCE_END_ID, SENTENCE_START_ID, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Ids, Offsets, TokenText, offsets_of
from lm_builder.ngram.formats.arpa.header import starts_like_arpa
from lm_builder.ngram.formats.fields import Fields, UnitTable


def read_units(path: Path) -> TokenText:
    """Read one sentence a line, split at ASCII white space, and number units as they appear.

    Blank lines are skipped, `<s>` and `</s>` are dropped, and `<unk>` is the unknown unit.
    """
    table = UnitTable(RESERVED)
    ids, lengths = map(np.concatenate, zip(*unit_blocks(path, table), strict=True))
    return TokenText(table.units(), ids, offsets_of(lengths))


def unit_blocks(path: Path, table: UnitTable) -> Iterator[tuple[Ids, Offsets]]:
    """Stream the ids and the sentence lengths of a file, adding its units to `table`."""
    marks = _Sightings("Dropped {:,} <s> and </s>, since each line is one sentence")
    unknowns = _Sightings("Took {:,} <unk> for the unknown unit")
    sentences = 0
    for block in read_blocks(path):
        fields = _cut(block)
        ids = table.intern(fields.data, fields.spans)
        is_mark = (ids == SENTENCE_START_ID) | (ids == SENTENCE_END_ID)
        dropped = np.flatnonzero(is_mark)
        marks.add(dropped, block, fields)
        unknowns.add(np.flatnonzero(ids == UNKNOWN_ID), block, fields)
        lengths = np.diff(fields.first_field - dropped.searchsorted(fields.first_field))
        sentences += int(np.count_nonzero(lengths))
        yield ids[~is_mark], lengths[lengths > 0]
    if not sentences:
        raise InputError("holds no text; give one sentence a line", path)
    marks.report(path)
    unknowns.report(path)


def read_unit_list(path: Path) -> list[str]:
    """Read the first field of each line, so that tables of `unit id` serve as well."""
    units = [fields[0] for _, line in read_lines(path) if (fields := split_tokens(line))]
    if not units:
        raise InputError("lists no units; give one a line", path)
    return units


def _cut(block: TextBlock) -> Fields:
    # A BOM at the start of a later line comes from joining files.
    data = block.text.replace("\n\ufeff", "\n").removeprefix("\ufeff").encode()
    if block.first_line == 1 and starts_like_arpa(data):
        raise InputError(
            "this is an ARPA model, not text; give one sentence of units a line "
            "(`lm-builder ngram mix` and `ngram prune` take models)",
            block.path,
        )
    return Fields.of(data)


class _Sightings:
    """How often a reserved token stands in a file, and where first."""

    def __init__(self, message: str):
        self._message = message
        self._count = self._first_line = 0

    def add(self, found: Offsets, block: TextBlock, fields: Fields) -> None:
        if len(found) and not self._count:
            self._first_line = block.line_number(fields.line_of(found[0]))
        self._count += len(found)

    def report(self, path: Path) -> None:
        if self._count:
            message = self._message.format(self._count)
            log.warning(f"{message} ({path}, first on line {self._first_line}).")
