"""Writing strict ARPA, a block of lines at a time."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.reserved import UNKNOWN, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.memory.disk_arrays import Column, release
from corpora.support.progress import ProgressBar, progress
from corpora.tokens import Ids
from corpora.word_list import WordList
from lm_builder.ngram.closed import without_unknown
from lm_builder.ngram.formats.arpa.formatting import LineFormatter
from lm_builder.ngram.formats.arpa.header import format_header
from lm_builder.ngram.formats.arpa.output import Job, write_blocks
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import Trie

_BLOCK_LINES = 1 << 15
_BLOCKS_IN_MEMORY = 8
_NO_UNITS = (b" ", b"\t", b"\r", b"\v", b"\f", b"\n\n")


def write_arpa(
    model: NgramModel, path: Path | str, unknown: str | None = UNKNOWN, min_order: int = 1
) -> None:
    """Write a model with tabs and LF, compressed by extension.

    `unknown` is the spelling of `<unk>`; `None` leaves it out and renormalises. Empty sections
    pad the model to `min_order`, since KenLM reads no unigram model.
    """
    path = Path(path)
    if unknown is None:
        model = without_unknown(model)
    formatter = LineFormatter(model.checked(), _unit_lines(model.units, unknown))
    with progress("Writing ARPA", model.ngrams) as bar:
        write_blocks(path, _jobs(model, formatter, UNKNOWN_ID + (unknown is None), min_order, bar))


def _unit_lines(units: Sequence[str], unknown: str | None) -> bytes:
    """Each unit as it is written, and a line feed."""
    first = UNKNOWN if unknown is None else unknown
    lines = b"".join(WordList.of(units).lines())
    lines = first.encode() + lines[lines.index(b"\n") :]
    if lines.count(b"\n") > len(units) or not first or any(part in lines for part in _NO_UNITS):
        unit = next(unit for unit in chain([first], units) if split_tokens(unit) != [unit])
        raise InputError(f"ARPA cannot hold the unit {unit!r:.60}; use units without white space")
    if f"\n{first}\n".encode() in lines:
        raise InputError(f"the unknown unit cannot be spelled {unknown!r}, which is another unit")
    return lines


def _jobs(
    model: NgramModel, formatter: LineFormatter, first_unit: int, min_order: int, bar: ProgressBar
) -> Iterator[Job]:
    trie = model.checked()
    unigrams = slice(1 + first_unit, int(trie.level_starts[1]))
    sizes = np.diff([unigrams.start, *trie.level_starts[1:]]).tolist()
    sizes += [0] * (min_order - model.order)
    yield partial(format_header, sizes)
    for order in range(1, len(sizes) + 1):
        yield f"\n\\{order}-grams:\n".encode
        if order <= model.order:
            for number, lineage in enumerate(_blocks(trie.first_child, order, [], unigrams)):
                yield partial(formatter.format, lineage)
                bar.advance(lineage[-1].stop - lineage[-1].start)
                if number % _BLOCKS_IN_MEMORY == 0 and isinstance(trie, Trie):
                    release(*trie)
    yield "\n\\end\\\n".encode


def _blocks(
    first_child: Ids | Column, order: int, ancestors: list[tuple[int, Ids]], nodes: slice
) -> Iterator[list[slice]]:
    """The blocks of one order that descend from some nodes, each after its ancestors.

    `ancestors` holds a stretch of each lower order: its first node, and its `first_child`.
    """
    # Equal parts: a small remainder would be cut into ever smaller ones on the way up.
    size = nodes.stop - nodes.start
    parts = math.ceil(size / _BLOCK_LINES)
    for part in range(parts):
        first, end = (nodes.start + size * cut // parts for cut in (part, part + 1))
        if len(ancestors) + 1 == order:
            yield _lineage(ancestors, slice(first, end))
            continue
        children = first_child[first : end + 1]
        below = slice(int(children[0]), int(children[-1]))
        yield from _blocks(first_child, order, [*ancestors, (first, children)], below)


def _lineage(ancestors: list[tuple[int, Ids]], nodes: slice) -> list[slice]:
    """Ranges that end with `nodes`. Each runs from the first parent of the next to the last."""
    lineage = [nodes]
    for start, first_child in reversed(ancestors):
        ends = np.array([lineage[0].start, lineage[0].stop - 1], np.int32)
        first, end = first_child.searchsorted(ends, "right").tolist()
        lineage.insert(0, slice(start + first - 1, start + end))
    return lineage
