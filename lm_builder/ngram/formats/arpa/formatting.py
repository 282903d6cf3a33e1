"""Turning n-grams and their weights into the lines of an ARPA file.

The text of an n-gram is that of its context and one more unit, so each context is spelled once.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from corpora.reserved import SENTENCE_START_ID
from corpora.support.kernels.compiled import inline_kernel
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids, Offsets
from lm_builder.ngram.counting.spooled_trie import SpooledTrie
from lm_builder.ngram.formats.fields import Bytes, padded
from lm_builder.ngram.trie import ROOT, WEIGHT_SCALE, Trie, Weights

_UNIT_CHUNK, _CONTEXT_CHUNK = 16, 64
"""Text is copied in chunks of so many bytes, and what overshoots is overwritten."""
_LARGEST_WEIGHT = 999.0
_LONGEST_NUMBER = len("-999.0000000\t")
_TAB, _LINE_FEED, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
_FOUR_DIGITS = b"".join(b"%04d" % number for number in range(10_000))


class _Texts(NamedTuple):
    """Strings that end in a space, one after another, with room for a chunk after the last."""

    letters: Bytes
    offsets: Offsets


class LineFormatter:
    """Writes a probability, units and perhaps a back-off weight, with tabs between the three."""

    def __init__(self, trie: Trie | SpooledTrie, unit_lines: bytes):
        letters = padded(b"\n" + unit_lines)
        offsets = np.flatnonzero(letters == _LINE_FEED)
        letters[offsets] = _SPACE
        self._trie, self._units = trie, _Texts(letters[1:], offsets)
        self._digits = padded(_FOUR_DIGITS)

    def format(self, lineage: Sequence[slice]) -> memoryview:
        """One line for each node of the last range. Each range holds the parents of the next."""
        trie, lines = self._trie, lineage[-1]
        contexts = _Texts(np.zeros(_CONTEXT_CHUNK, np.uint8), np.zeros(2, np.int64))
        for parents, nodes in pairwise([slice(ROOT, ROOT + 1), *lineage]):
            tokens, first_child = trie.tokens[nodes], trie.first_child[parents]
            marks = np.zeros(len(tokens) + 1, np.int32)
            size = _mark_parents(
                first_child, nodes.start, tokens, contexts.offsets, self._units.offsets, marks
            )
            ngrams = (marks, tokens, *contexts, *self._units)
            if nodes is not lines:
                offsets = np.empty(len(marks), np.int64)
                contexts = _Texts(np.empty(size + _CONTEXT_CHUNK, np.uint8), offsets)
                _spell_ngrams(*ngrams, *contexts)
        probability = trie.log10_probability[lines]
        if len(lineage) == 1:
            # As lmplz writes it: <s> is given, never predicted.
            probability = np.where(tokens == SENTENCE_START_ID, np.float32(0), probability)
        text = np.empty(size + len(tokens) * 2 * _LONGEST_NUMBER + _CONTEXT_CHUNK, np.uint8)
        end = _format_lines(*ngrams, probability, trie.log10_backoff[lines], self._digits, text)
        return text[:end].data


@lean_kernel
def _mark_parents(
    first_child: Ids, start: int, tokens: Ids, contexts: Offsets, units: Offsets, marks: Ids
) -> int:
    """Note each parent at its first child, so that the largest mark so far is a node's parent.

    Returns the length of the text of the nodes, which are those from `start` on.
    """
    size = first = 0
    for parent in range(len(first_child)):
        end = len(tokens)
        if parent + 1 < len(first_child):
            end = min(max(first_child[np.uint64(parent + 1)] - start, 0), end)
        marks[np.uint64(first)] = parent
        size += (end - first) * (contexts[np.uint64(parent + 1)] - contexts[parent])
        first = end
    for node in range(len(tokens)):
        unit = np.uint64(tokens[node])
        size += units[unit + np.uint64(1)] - units[unit]
    return size


@lean_kernel
def _spell_ngrams(
    marks: Ids,
    tokens: Ids,
    context_letters: Bytes,
    contexts: Offsets,
    unit_letters: Bytes,
    units: Offsets,
    text: Bytes,
    offsets: Offsets,
) -> None:
    offsets[0] = end = parent = 0
    for node in range(len(tokens)):
        parent = max(parent, marks[node])
        end = _put(text, end, context_letters, contexts, parent, _CONTEXT_CHUNK)
        end = _put(text, end, unit_letters, units, tokens[node], _UNIT_CHUNK)
        offsets[np.uint64(node + 1)] = end


@lean_kernel
def _format_lines(
    marks: Ids,
    tokens: Ids,
    context_letters: Bytes,
    contexts: Offsets,
    unit_letters: Bytes,
    units: Offsets,
    log10_probability: Weights,
    log10_backoff: Weights,
    digits: Bytes,
    text: Bytes,
) -> int:
    """Fill `text`, and return its length. `log10_backoff` may be empty."""
    end = parent = 0
    for node in range(len(tokens)):
        end = _put_number(text, end, log10_probability[node], digits)
        text[np.uint64(end)] = _TAB
        parent = max(parent, marks[node])
        end = _put(text, end + 1, context_letters, contexts, parent, _CONTEXT_CHUNK)
        end = _put(text, end, unit_letters, units, tokens[node], _UNIT_CHUNK)
        if len(log10_backoff):
            text[np.uint64(end - 1)] = _TAB
            end = _put_number(text, end, log10_backoff[node], digits) + 1
        text[np.uint64(end - 1)] = _LINE_FEED
    return end


@inline_kernel
def _put(text: Bytes, end: int, letters: Bytes, offsets: Offsets, string: int, chunk: int) -> int:
    """Append one of some strings, and return the new end."""
    start = offsets[np.uint64(string)]
    length = offsets[np.uint64(string + 1)] - start
    _copy(text, end, letters, start, chunk)
    if length > chunk:
        for copied in range(chunk, length, chunk):
            _copy(text, end + copied, letters, start + copied, chunk)
    return end + length  # type: ignore[no-any-return]


@inline_kernel
def _put_number(text: Bytes, end: int, weight: float, digits: Bytes) -> int:
    """Append 0, or a number with seven decimals, and return the new end."""
    size = abs(np.float64(weight)) if abs(weight) < _LARGEST_WEIGHT else _LARGEST_WEIGHT
    scaled = int(np.rint(size * WEIGHT_SCALE))
    text[np.uint64(end)] = _MINUS
    at = end + (not weight > 0)
    if scaled >= 10**8:
        width = 1 + (scaled >= 10**9)
        _copy(text, at, digits, 4 * (scaled // 10**8) + 4 - width, 4)
        at, last_eight = at + width, np.uint32(scaled % 10**8)
    else:
        last_eight = np.uint32(scaled)
    first_four = np.int64(last_eight // np.uint32(10**4))
    # The ones digit lands where the point belongs, and is written again before it.
    _copy(text, at + 1, digits, 4 * first_four, 4)
    _copy(text, at + 5, digits, 4 * (np.int64(last_eight) - first_four * 10**4), 4)
    text[np.uint64(at)] = digits[np.uint64(4 * first_four)]
    text[np.uint64(at + 1)] = _POINT
    if not scaled:
        text[np.uint64(end)] = _ZERO
        return end + 1
    return at + 9


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _copy(_: Any, target: Any, target_start: Any, source: Any, source_start: Any, size: Any) -> Any:
    """Unaligned vector moves of a constant size, where a loop would mispredict its end."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = [
            builder.gep(
                context.make_array(signature.args[at])(context, builder, values[at]).data,
                [values[at + 1]],
            )
            for at in (0, 2)
        ]
        chunk = ir.VectorType(ir.IntType(8), size.literal_value).as_pointer()
        to, origin = (builder.bitcast(address, chunk) for address in addresses)
        builder.store(builder.load(origin, align=1), to, align=1)

    return types.void(target, types.intp, source, types.intp, size), generate
