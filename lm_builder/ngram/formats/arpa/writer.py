"""Writing strict ARPA, a block of lines at a time."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.reserved import SENTENCE_START_ID, UNKNOWN, UNKNOWN_ID
from corpora.support.compiled import kernel
from corpora.support.errors import InputError
from corpora.support.progress import ProgressBar, progress
from corpora.tokens import Ids
from lm_builder.ngram.closed import without_unknown
from lm_builder.ngram.counting.spooled_trie import SpooledTrie
from lm_builder.ngram.formats.arpa.formatting import LineFormatter
from lm_builder.ngram.formats.arpa.header import format_header
from lm_builder.ngram.formats.arpa.output import Job, write_blocks
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import Trie

_BLOCK_LINES = 1 << 15


class _Ancestors(NamedTuple):
    """A stretch of a lower level, from node `start`, that holds a block's ancestors."""

    start: int
    tokens: Ids
    first_child: Ids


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
    elif unknown in model.units[1:]:
        raise InputError(f"the unknown unit cannot be spelled {unknown!r}, which is another unit")
    units = [UNKNOWN if unknown is None else unknown, *model.units[1:]]
    if split_tokens(" ".join(units)) != units:
        unit = next(unit for unit in units if split_tokens(unit) != [unit])
        raise InputError(f"ARPA cannot hold the unit {unit!r:.60}; use units without white space")
    with progress("Writing ARPA", model.ngrams) as bar:
        write_blocks(path, _jobs(model, units, UNKNOWN_ID + (unknown is None), min_order, bar))


def _jobs(
    model: NgramModel, units: list[str], first_unit: int, min_order: int, bar: ProgressBar
) -> Iterator[Job]:
    trie, formatter = model.checked(), LineFormatter(units)
    unigrams = slice(1 + first_unit, int(trie.level_starts[1]))
    sizes = np.diff([unigrams.start, *trie.level_starts[1:]]).tolist()
    sizes += [0] * (min_order - model.order)
    yield partial(format_header, sizes)
    for order in range(1, len(sizes) + 1):
        yield f"\n\\{order}-grams:\n".encode
        if order <= model.order:
            for block, ancestors in _blocks(trie, order, unigrams, []):
                yield partial(_format_block, trie, block, ancestors, formatter)
                bar.advance(block.stop - block.start)
    yield "\n\\end\\\n".encode


def _blocks(
    trie: Trie | SpooledTrie, order: int, nodes: slice, ancestors: list[_Ancestors]
) -> Iterator[tuple[slice, list[_Ancestors]]]:
    """The blocks of one order that descend from some nodes."""
    # Equal parts: a small remainder would be cut into ever smaller ones on the way up.
    size = nodes.stop - nodes.start
    parts = math.ceil(size / _BLOCK_LINES)
    for part in range(parts):
        first, end = (nodes.start + size * cut // parts for cut in (part, part + 1))
        if len(ancestors) + 1 == order:
            yield slice(first, end), ancestors
            continue
        children = trie.first_child[first : end + 1]
        parents = _Ancestors(first, trie.tokens[first:end], children)
        below = slice(int(children[0]), int(children[-1]))
        yield from _blocks(trie, order, below, [*ancestors, parents])


def _format_block(
    trie: Trie | SpooledTrie,
    block: slice,
    ancestors: list[_Ancestors],
    formatter: LineFormatter,
) -> memoryview:
    ngrams = np.empty((len(ancestors) + 1, block.stop - block.start), np.int32)
    ngrams[-1] = trie.tokens[block]
    nodes = np.arange(block.start, block.stop, dtype=np.int32)
    for place, parents in reversed(list(enumerate(ancestors))):
        first = int(parents.first_child.searchsorted(nodes[0], "right")) - 1
        _climb(nodes, first, *parents, ngrams[place])
    probability = trie.log10_probability[block]
    if not ancestors:
        # As lmplz writes it: <s> is given, never predicted.
        probability = np.where(ngrams[0] == SENTENCE_START_ID, np.float32(0), probability)
    return formatter.format(ngrams, probability, trie.log10_backoff[block])


@kernel
def _climb(nodes: Ids, parent: int, start: int, tokens: Ids, first_child: Ids, found: Ids) -> None:
    """Replace sorted nodes by their parents, from `parent` on, and note the parents' units."""
    for line in range(len(nodes)):
        parent += first_child[parent + 1] <= nodes[line]
        while first_child[parent + 1] <= nodes[line]:
            parent += 1
        nodes[line] = start + parent
        found[line] = tokens[parent]
