"""Reading ARPA as KenLM, SRILM, IRSTLM, VariKN and the CMU-Cambridge toolkit write it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED, SENTENCE_END, SENTENCE_START_ID, UNKNOWN
from corpora.support.cores.parallel import ordered_map
from corpora.support.errors import InputError
from corpora.support.files import open_input
from corpora.support.memory.disk_arrays import Column, is_mapped, set_aside
from corpora.support.memory.limit import RUNTIME_BYTES, check_memory, give_back_memory, memory_limit
from corpora.support.progress import ProgressBar, log, progress
from corpora.tokens import Ids
from lm_builder.ngram.blocks import belongs_on_disk
from lm_builder.ngram.formats.arpa.assembly import (
    add_level,
    find_nodes,
    restore_prefixes,
)
from lm_builder.ngram.formats.arpa.header import damaged, parse_sizes
from lm_builder.ngram.formats.arpa.lines import Block, parse_entries, read_sections
from lm_builder.ngram.formats.fields import UnitTable
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import ABSENT, NEVER, Level, Weights, join_levels

_Parsed = tuple[Ids, Ids, Weights, Weights, Ids]
Sections = Iterator[tuple[str, Iterator[Block]]]
_UPPER_CASE_UNKNOWN = "<UNK>"
_BYTES_PER_UNIT = 400
_BYTES_PER_HELD_NGRAM = 24
"""What a model in memory takes beyond `reading_bytes`."""
_BLOCKS_BYTES = 64 << 20
_BYTES_PER_RESTORED_UNIT, _BYTES_PER_SHIFTED_NGRAM = 24, 40


def read_arpa(
    path: Path | str, units: Sequence[str] | None = None, on_disk: bool = False
) -> NgramModel:
    """Read a model, plain or compressed. Ids follow the file, or `units` if that lists them.

    A large model goes to temporary files with `on_disk`, or if memory is too small for it.
    """
    path = Path(path)
    with open_input(path) as stream:
        sections, sizes = _after_header(stream, path)
        check_memory(reading_bytes(sizes), f"reading the {sum(sizes):,} n-grams of {path}")
        held = reading_bytes(sizes) + _BYTES_PER_HELD_NGRAM * sum(sizes) + RUNTIME_BYTES
        on_disk = belongs_on_disk(sum(sizes)) and (on_disk or held > memory_limit())
        with progress("Reading ARPA", sum(sizes)) as bar:
            reader = _Reader(path, sizes, on_disk, bar)
            reader.read_unigrams(_section(sections, "\\1-grams:", path), units)
            for order in range(2, len(sizes) + 1):
                reader.read_ngrams(_section(sections, f"\\{order}-grams:", path))
        _section(sections, "\\end\\", path)
        for _, blocks in sections:
            raise damaged("a section follows \\end\\", path, next(blocks).first_line)
    return NgramModel(units or reader.units, join_levels(reader.levels, on_disk))


def stated_sizes(path: Path) -> list[int]:
    """The number of n-grams of each order, as a file's header states it."""
    with open_input(path) as stream:
        return _after_header(stream, path)[1]


def reading_bytes(sizes: Sequence[int]) -> int:
    """The least memory in which a file with so many n-grams of each order is read."""
    # A line may extend any shorter n-gram, so the units and the children of all stay at hand.
    peaks = (8 * sum(sizes[:order]) + 12 * size for order, size in enumerate(sizes))
    return max(peaks) + _BYTES_PER_UNIT * sizes[0] + min(_BLOCKS_BYTES, 100 * sum(sizes))


def _after_header(stream: IO[bytes], path: Path) -> tuple[Sections, list[int]]:
    sections = groupby(read_sections(stream, path), key=lambda block: block.heading)
    next(sections)  # This is what stands before the first heading.
    sizes: list[int] = []
    for block in _section(sections, "\\data\\", path):
        parse_sizes(block.lines, sizes, path, block.first_line)
    return sections, sizes


def _section(sections: Sections, expected: str, path: Path) -> Iterator[Block]:
    for heading, blocks in sections:
        if heading != expected:
            raise damaged(f"expected {expected}, not {heading}", path, next(blocks).first_line)
        return blocks
    raise damaged(f"the file ends before {expected}", path)


def _with_weights_aside(level: Level) -> Level:
    if is_mapped(level.log10_probability):
        return level
    probability, backoff = map(set_aside, (level.log10_probability, level.log10_backoff))
    return replace(level, log10_probability=probability, log10_backoff=backoff)


class _Reader:
    """Adds one level for each section."""

    def __init__(self, path: Path, sizes: list[int], on_disk: bool, bar: ProgressBar):
        self._path, self._sizes, self._on_disk, self._bar = path, sizes, on_disk, bar
        self.units: list[str] = []
        self.levels: list[Level] = []

    def read_unigrams(self, blocks: Iterable[Block], units: Sequence[str] | None) -> None:
        spelled: list[str] = []
        weights = []
        for entries in ordered_map(partial(parse_entries, order=1), blocks):
            weights.append([entries.log10_probability, entries.log10_backoff])
            data = entries.fields.data.tobytes()
            for entry, (start, end) in enumerate(entries.units.tolist()):
                try:
                    spelled.append(data[start:end].decode())
                except UnicodeError as error:
                    cause = "not UTF-8 text; convert the model, as with iconv -f latin2 -t utf-8"
                    raise InputError(cause, self._path, entries.line_of(entry)) from error
        self._check_size(1, len(spelled))
        listed: dict[str, int] = {}
        repeats = [unit for at, unit in enumerate(spelled) if listed.setdefault(unit, at) != at]
        if repeats:
            self._tell_of_repeats(len(repeats), repeats[0])
        spellings = self._number_units(listed, units)
        self._table = UnitTable(spellings)
        index = {unit: number for number, unit in enumerate(spellings)}
        dense = np.repeat(np.array([[NEVER], [0]], np.float32), len(index), axis=1)
        kept = np.concatenate(weights, axis=1)[:, list(listed.values())]
        dense[:, [index[unit] for unit in listed]] = kept
        dense[0, SENTENCE_START_ID] = NEVER
        tokens = np.arange(len(index), dtype=np.int32)
        self.levels.append(Level(tokens, tokens[:0], *dense))

    def _number_units(self, listed: dict[str, int], units: Sequence[str] | None) -> list[str]:
        """Set `self.units`, and return them as the file spells them."""
        if SENTENCE_END not in listed:
            raise InputError(
                f"has no {SENTENCE_END}, so it cannot score sentences; "
                "train the model with sentence boundaries",
                self._path,
            )
        only_upper_case = _UPPER_CASE_UNKNOWN in listed and UNKNOWN not in listed
        is_upper_case = only_upper_case and _UPPER_CASE_UNKNOWN not in (units or ())
        unknown = _UPPER_CASE_UNKNOWN if is_upper_case else UNKNOWN
        spellings = list(dict.fromkeys(chain([unknown], RESERVED[1:], listed)))
        if units is not None:
            if strays := set(units[1:]).symmetric_difference(spellings[1:]):
                raise InputError(
                    f"the model and its list of units differ in {min(strays)!r:.60}; "
                    "restore both from the same run",
                    self._path,
                )
            if len(units) != len(spellings):
                raise InputError("its list of units has repeats; restore the list", self._path)
            spellings[1:] = units[1:]
        self.units = [UNKNOWN, *spellings[1:]]
        return spellings

    def read_ngrams(self, blocks: Iterable[Block]) -> None:
        *columns, missing = self._parsed(blocks)
        self._check_size(len(self.levels) + 1, len(columns[0]))
        if len(missing):
            self._check_restoring_memory(len(missing))
            restore_prefixes(self.levels, columns[0], missing.reshape(-1, len(self.levels)))
        if repeats := add_level(self.levels, *columns):
            self._tell_of_repeats(repeats.number, " ".join(self.units[at] for at in repeats.first))
        if self._on_disk:
            self.levels[:] = map(_with_weights_aside, self.levels)
        give_back_memory()

    def _parsed(self, blocks: Iterable[Block]) -> list[NDArray[Any]]:
        """What `_parse` gives, for a whole section."""
        kinds = np.int32, np.int32, np.float32, np.float32, np.int32
        columns = [Column(kind, spill_bytes=int(self._on_disk)) for kind in kinds]
        for part in ordered_map(self._parse, blocks):
            for column, values in zip(columns, part, strict=True):
                column.append(values)
            self._bar.advance(len(part[0]))
        return [columns.pop(0).mapped() for _ in kinds]

    def _check_restoring_memory(self, missing_units: int) -> None:
        sizes = self._sizes[: len(self.levels) + 1]
        needed = reading_bytes(sizes) + _BYTES_PER_RESTORED_UNIT * missing_units
        needed += 8 * sum(sizes) + _BYTES_PER_SHIFTED_NGRAM * max(sizes[:-1])
        check_memory(needed, f"adding the contexts that {self._path} lacks")

    def _parse(self, block: Block) -> _Parsed:
        """Each line's parent, last unit and weights; and the contexts that the trie lacks."""
        order = len(self.levels) + 1
        entries = parse_entries(block, order)
        ids = self._table.find(entries.fields.data, entries.units)
        if len(ids) and ids[stray := int(ids.argmin())] == ABSENT:
            unit = entries.spelling(stray).decode(errors="replace")
            raise damaged(f"{unit!r:.60} has no unigram", self._path, entries.line_of(stray))
        ngrams = ids.reshape(-1, order)
        parents = find_nodes(self.levels, ngrams[:, :-1])
        missing = ngrams[parents == ABSENT, :-1]
        return (
            parents,
            ngrams[:, -1].copy(),
            entries.log10_probability,
            entries.log10_backoff,
            missing,
        )

    def _tell_of_repeats(self, count: int, example: str) -> None:
        log.warning(
            f"{self._path} repeats {count:,} n-grams, such as {example!r:.200}. The first line of "
            "each counts, as in KenLM."
        )

    def _check_size(self, order: int, found: int) -> None:
        # More than the header says were added by hand; fewer mean that some are lost.
        if found < (stated := self._sizes[order - 1]):
            raise damaged(
                f"it has {found:,} {order}-grams but its header says {stated:,}", self._path
            )
