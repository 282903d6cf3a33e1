"""Reading text that is already cut into units."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from corpora.reading.formats.readers import read_in_format
from corpora.reading.in_memory import Source
from corpora.reading.lines import TextBlock, read_lines
from corpora.reserved import RESERVED, SENTENCE_END_ID, SENTENCE_START_ID, UNKNOWN_ID
from corpora.support.cores.threads import one_ahead
from corpora.support.errors import InputError
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.progress import log
from corpora.tokens import Ids, Offsets, TokenText, offsets_of
from lm_builder.ngram.formats.fields import Bytes, Fields, UnitTable

# Tools disagree on whether these part fields, so a unit that held one would break an export.
_OTHER_SPACES = (
    "\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008"
    "\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
)
_BOM = "\ufeff"
_BLOCK_BYTES = 1 << 20  # A block and its fields stay in the processor's cache.


def read_units(
    path: Source,
    layout: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    vocabulary: Sequence[str] = RESERVED,
) -> TokenText:
    """Read one sentence a line, split at any white space, and number units as they appear.

    Blank lines are skipped, `<s>` and `</s>` are dropped, and `<unk>` is the unknown unit.
    """
    table = UnitTable(vocabulary)
    blocks = _blocks(path, table, layout, column, encoding)
    text = TokenText.of_blocks((), (TokenText((), ids, offsets_of(n)) for ids, n in blocks))
    return TokenText(table.units(), text.ids, text.offsets)


def _blocks(
    path: Source, table: UnitTable, layout: str | None, column: str | None, encoding: str
) -> Iterator[tuple[Ids, Offsets]]:
    """Stream the ids and the sentence lengths of a file, adding its units to `table`."""
    marks = _Sightings("Dropped {:,} <s> and </s>, since each line is one sentence")
    unknowns = _Sightings("Took {:,} <unk> for the unknown unit")
    sentences = 0
    blocks = read_in_format(path, layout, column, encoding, _BLOCK_BYTES)
    for block, fields in one_ahead((block, _cut(block.text)) for block in blocks):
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


def read_unit_list(path: Source) -> list[str]:
    """Read the first field of each line, so that tables of `unit id` serve as well."""
    units = [fields[0] for _, line in read_lines(path) if (fields := line.split())]
    if not units:
        raise InputError("lists no units; give one a line", path)
    return units


def _cut(text: str) -> Fields:
    fields = Fields.of(text.encode())
    if not _holds_any(fields.data, _special_starts()):
        return fields
    for space in _OTHER_SPACES:
        if space in text:
            text = text.replace(space, " ")
    # A BOM at the start of a later line comes from joining files.
    return Fields.of(text.replace(f"\n{_BOM}", "\n").removeprefix(_BOM).encode())


@cache
def _special_starts() -> NDArray[np.bool_]:
    """For any two bytes, whether another space or a BOM starts with them."""
    table = np.zeros((256, 256), np.bool_)
    for character in _OTHER_SPACES + _BOM:
        table[tuple(character.encode()[:2])] = True
    return table.reshape(-1)


@lean_kernel
def _holds_any(data: Bytes, byte_pairs: NDArray[np.bool_]) -> bool:
    found = False
    for end in range(1, len(data)):
        found |= byte_pairs[np.uint64(data[end - 1] << 8 | data[end])]
    return found


class _Sightings:
    """How often a reserved token stands in a file, and where first."""

    def __init__(self, message: str):
        self._message = message
        self._count = self._first_line = 0

    def add(self, found: Offsets, block: TextBlock, fields: Fields) -> None:
        if len(found) and not self._count:
            self._first_line = block.line_number(fields.line_of(found[0]))
        self._count += len(found)

    def report(self, path: Source) -> None:
        if self._count:
            message = self._message.format(self._count)
            log.warning(f"{message} ({path}, first on line {self._first_line}).")
