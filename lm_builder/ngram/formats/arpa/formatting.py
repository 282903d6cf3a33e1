"""Turning n-grams and their weights into the lines of an ARPA file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from corpora.support.compiled import inline_kernel, kernel
from corpora.tokens import Ids, Offsets
from lm_builder.ngram.formats.fields import Bytes, as_bytes, spell
from lm_builder.ngram.trie import WEIGHT_SCALE, Weights

_CHUNK = 16
"""Text is copied in chunks of so many bytes, and what overshoots is overwritten."""
_LARGEST_WEIGHT = 999.0
_LONGEST_NUMBER = len("-999.0000000\t")
_TAB, _LINE_FEED, _MINUS, _POINT, _ZERO = b"\t\n-.0"
_FOUR_DIGITS = b"".join(b"%04d" % number for number in range(10_000))


class LineFormatter:
    """Writes a probability, units and perhaps a back-off weight, with tabs between the three."""

    def __init__(self, units: Sequence[str]):
        letters, self._offsets = spell([f"{unit} " for unit in units])
        self._letters = np.pad(letters, (0, _CHUNK))
        self._digits = as_bytes(_FOUR_DIGITS + bytes(_CHUNK))

    def format(self, ngrams: Ids, log10_probability: Weights, log10_backoff: Weights) -> memoryview:
        """One line for each column of `ngrams`. `log10_backoff` may be empty."""
        size = _count_letters(ngrams.reshape(-1), self._offsets)
        text = np.empty(size + ngrams.shape[1] * 2 * _LONGEST_NUMBER + 2 * _CHUNK, np.uint8)
        end = _format_lines(
            ngrams,
            log10_probability,
            log10_backoff,
            self._letters,
            self._offsets,
            self._digits,
            text,
        )
        return text[:end].data


@kernel
def _count_letters(units: Ids, offsets: Offsets) -> int:
    letters = 0
    for index in range(len(units)):
        unit = np.uint32(units[index])
        letters += offsets[unit + np.uint32(1)] - offsets[unit]
    return letters


@kernel
def _format_lines(
    ngrams: Ids,
    log10_probability: Weights,
    log10_backoff: Weights,
    letters: Bytes,
    offsets: Offsets,
    digits: Bytes,
    text: Bytes,
) -> int:
    """Fill `text`, and return its length."""
    order, lines = ngrams.shape
    end = 0
    for line in range(lines):
        end = _put_number(text, end, log10_probability[line], digits)
        text[np.uint64(end)] = _TAB
        end += 1
        for place in range(order):
            unit = np.uint32(ngrams[place, line])
            start, length = offsets[unit], offsets[unit + np.uint32(1)] - offsets[unit]
            _copy_chunk(text, end, letters, start)
            if length > _CHUNK:
                for copied in range(_CHUNK, length, _CHUNK):
                    _copy_chunk(text, end + copied, letters, start + copied)
            end += length
        if len(log10_backoff):
            text[np.uint64(end - 1)] = _TAB
            end = _put_number(text, end, log10_backoff[line], digits) + 1
        text[np.uint64(end - 1)] = _LINE_FEED
    return end


@inline_kernel
def _put_number(text: Bytes, end: int, weight: float, digits: Bytes) -> int:
    """Append 0, or a number with seven decimals, and return the new end."""
    size = abs(np.float64(weight)) if abs(weight) < _LARGEST_WEIGHT else _LARGEST_WEIGHT
    scaled = int(np.rint(size * WEIGHT_SCALE))
    if not scaled:
        text[np.uint64(end)] = _ZERO
        return end + 1
    text[np.uint64(end)] = _MINUS
    end += not weight > 0
    tens, last_eight = scaled // 10**8, scaled % 10**8
    if tens:
        width = 1 + (tens > 9)
        _copy_chunk(text, end, digits, 4 * tens + 4 - width)
        end += width
    # The ones digit lands where the point belongs, and is written again before it.
    _copy_chunk(text, end + 1, digits, 4 * (last_eight // 10**4))
    _copy_chunk(text, end + 5, digits, 4 * (last_eight % 10**4))
    text[np.uint64(end)] = _ZERO + last_eight // 10**7
    text[np.uint64(end + 1)] = _POINT
    return end + 9


@intrinsic  # type: ignore[untyped-decorator]
def _copy_chunk(_: Any, target: Any, target_start: Any, source: Any, source_start: Any) -> Any:
    """One unaligned vector move, where a loop over bytes would mispredict its end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = [
            builder.gep(
                context.make_array(signature.args[at])(context, builder, values[at]).data,
                [values[at + 1]],
            )
            for at in (0, 2)
        ]
        chunk = ir.VectorType(ir.IntType(8), _CHUNK).as_pointer()
        to, origin = (builder.bitcast(address, chunk) for address in addresses)
        builder.store(builder.load(origin, align=1), to, align=1)

    return types.void(target, types.intp, source, types.intp), generate
