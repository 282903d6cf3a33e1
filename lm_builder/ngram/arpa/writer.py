"""Writing strict ARPA, a block of lines at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.compiled import inline_kernel, kernel
from corpora.errors import InputError
from corpora.lines import split_tokens
from corpora.progress import ProgressBar, progress
from corpora.reserved import SENTENCE_START_ID, UNKNOWN, UNKNOWN_ID
from corpora.tokens import Ids, Offsets
from lm_builder.ngram.arpa.header import format_header
from lm_builder.ngram.arpa.output import Job, write_blocks
from lm_builder.ngram.closed import without_unknown
from lm_builder.ngram.fields import Bytes, spell
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import DECIMALS, Level, StoredLevel, Weights

_BLOCK_LINES = 1 << 15
_LARGEST_WEIGHT = 999.0
_NUMBER_BYTES = len("-999.") + DECIMALS + 1
_TAB, _LINE_FEED, _MINUS, _POINT, _ZERO = b"\t\n-.0"


class _Ancestors(NamedTuple):
    """A stretch of a lower level, from node `start`, that holds a block's ancestors."""

    start: int
    tokens: Ids
    first_child: Ids


def write_arpa(
    model: NgramModel, path: Path, unknown: str | None = UNKNOWN, min_order: int = 1
) -> None:
    """Write a model with tabs and LF, compressed by extension.

    `unknown` is the spelling of `<unk>`; `None` leaves it out and renormalises. Empty sections
    pad the model to `min_order`, since KenLM reads no unigram model.
    """
    if unknown is None:
        model = without_unknown(model)
    elif split_tokens(unknown) != [unknown] or unknown in model.units[1:]:
        raise InputError(
            f"the unknown unit cannot be spelled {unknown!r}: choose one word that is not a unit"
        )
    with progress("Writing ARPA", model.ngrams) as bar:
        write_blocks(path, _jobs(model, unknown, min_order, bar))


def _jobs(
    model: NgramModel, unknown: str | None, min_order: int, bar: ProgressBar
) -> Iterator[Job]:
    levels = model.stored_levels
    first_unit = UNKNOWN_ID + (unknown is None)
    spelling = spell([f"{unit} " for unit in (unknown, *model.units[1:])])
    sizes = [len(levels[0]) - first_unit, *map(len, levels[1:]), *[0] * (min_order - len(levels))]
    yield partial(format_header, sizes)
    for order in range(1, len(sizes) + 1):
        yield f"\n\\{order}-grams:\n".encode
        if order <= len(levels):
            for block, ancestors in _blocks(levels[:order], first_unit, len(levels[0]), []):
                yield partial(_format_block, levels[order - 1], block, ancestors, *spelling)
                bar.advance(block.stop - block.start)
    yield "\n\\end\\\n".encode


def _blocks(
    levels: Sequence[Level | StoredLevel], start: int, stop: int, ancestors: list[_Ancestors]
) -> Iterator[tuple[slice, list[_Ancestors]]]:
    """The blocks of the last level that descend from some nodes of the first."""
    cuts = np.linspace(start, stop, 1 - (start - stop) // _BLOCK_LINES).round().astype(int)
    for first, end in pairwise(cuts.tolist()):
        if len(levels) == 1:
            yield slice(first, end), ancestors
            continue
        children = levels[0].first_child[first : end + 1]
        parents = _Ancestors(first, levels[0].tokens[first:end], children)
        yield from _blocks(levels[1:], int(children[0]), int(children[-1]), [*ancestors, parents])


def _format_block(
    level: Level | StoredLevel,
    block: slice,
    ancestors: list[_Ancestors],
    letters: Bytes,
    offsets: Offsets,
) -> memoryview:
    ngrams = np.empty((len(ancestors) + 1, block.stop - block.start), np.int32)
    ngrams[-1] = level.tokens[block]
    nodes = np.arange(block.start, block.stop, dtype=np.int32)
    for place, parents in reversed(list(enumerate(ancestors))):
        first = int(parents.first_child.searchsorted(nodes[0], "right")) - 1
        _climb(nodes, first, *parents, ngrams[place])
    probability = level.log10_probability[block]
    if not ancestors:
        # As lmplz writes it: <s> is given, never predicted.
        probability = np.where(ngrams[0] == SENTENCE_START_ID, np.float32(0), probability)
    return _format_lines(ngrams, probability, level.log10_backoff[block], letters, offsets).data


@kernel
def _climb(nodes: Ids, parent: int, start: int, tokens: Ids, first_child: Ids, found: Ids) -> None:
    """Replace sorted nodes by their parents, from `parent` on, and note the parents' units."""
    for line in range(len(nodes)):
        parent += first_child[parent + 1] <= nodes[line]
        while first_child[parent + 1] <= nodes[line]:
            parent += 1
        nodes[line] = start + parent
        found[line] = tokens[parent]


@kernel
def _format_lines(
    ngrams: Ids,
    log10_probability: Weights,
    log10_backoff: Weights,
    letters: Bytes,
    offsets: Offsets,
) -> Bytes:
    """One line for each column of `ngrams`. Each unit in `letters` ends in a space."""
    order, lines = ngrams.shape
    size = lines * 2 * _NUMBER_BYTES
    for place in range(order):
        for line in range(lines):
            size += offsets[ngrams[place, line] + 1] - offsets[ngrams[place, line]]
    text = np.empty(size, np.uint8)
    end = 0
    for line in range(lines):
        end = _put_number(text, end, log10_probability[line], _TAB)
        for place in range(order):
            source, source_end = offsets[ngrams[place, line]], offsets[ngrams[place, line] + 1]
            while source < source_end:
                text[np.uint64(end)] = letters[np.uint64(source)]
                source += 1
                end += 1
        text[end - 1] = _TAB if len(log10_backoff) else _LINE_FEED
        if len(log10_backoff):
            end = _put_number(text, end, log10_backoff[line], _LINE_FEED)
    return text[:end]


@inline_kernel
def _put_number(text: Bytes, end: int, weight: float, separator: int) -> int:
    """Append a number and a separator, and return the new end."""
    size = abs(np.float64(weight)) if abs(weight) < _LARGEST_WEIGHT else _LARGEST_WEIGHT
    digits = np.uint64(np.rint(size * 10.0**DECIMALS))
    if not digits:
        text[end], text[end + 1] = _ZERO, separator
        return end + 2
    text[end] = _MINUS
    end += not weight > 0
    point = end + 1 + (digits >= 10 ** (DECIMALS + 1)) + (digits >= 10 ** (DECIMALS + 2))
    ten = np.uint64(10)
    for decimal in range(DECIMALS):
        text[np.uint64(point + DECIMALS - decimal)] = np.uint64(_ZERO) + digits % ten
        digits //= ten
    text[point], text[point + DECIMALS + 1] = _POINT, separator
    for position in range(point - 1, end - 1, -1):
        text[np.uint64(position)] = np.uint64(_ZERO) + digits % ten
        digits //= ten
    return int(point + DECIMALS + 2)
