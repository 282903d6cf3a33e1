"""KenLM's trie: records of packed bits, each order sorted from the last unit to the first."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Ids
from lm_builder.ngram.formats.kenlm.backward import BackwardLevel
from lm_builder.ngram.formats.kenlm.hashes import terminated, unit_hashes
from lm_builder.ngram.formats.kenlm.layout import (
    MAX_TABLE_BITS,
    BinaryFormat,
    Pointers,
    record_bytes,
)
from lm_builder.ngram.formats.kenlm.quantize import quantize_backoffs, quantize_probabilities

_Field = tuple[NDArray[Any], int]
"""Values of 32 bits, and how many of their low bits each record holds."""
_QUANTIZER_VERSION, _POINTER_TABLE_VERSION = 2, 0


def trie_parts(
    levels: Sequence[BackwardLevel], units: Sequence[str], form: BinaryFormat
) -> Iterator[bytes | NDArray[Any]]:
    """All that follows the header."""
    # A unit's id is its place among the sorted hashes, after `<unk>`.
    hashes = unit_hashes(units)
    unit_order = np.append(0, 1 + np.argsort(hashes[1:])).astype(np.int32)
    yield np.concatenate([[np.uint64(len(units) - 1)], hashes[unit_order[1:]], [np.uint64(0)]])

    weights = [_weight_fields(level, level is levels[-1], form) for level in levels[1:]]
    if form.quantize:
        yield bytes([_QUANTIZER_VERSION, form.quantize, form.quantize]).ljust(8, b"\0")
        yield from (table for tables, _ in weights for table in tables)

    unit_ids = _inverse(unit_order)
    order, offset = unit_order, 0
    for depth, level in enumerate(levels):
        above = levels[depth + 1] if level is not levels[-1] else None
        if above is not None:
            _, by_unit = _grouped(unit_ids.take(above.first_units), len(units))
            suffixes = _inverse(order).take(above.suffixes.take(by_unit))
            starts, by_suffix = _grouped(suffixes, len(level))
        if depth:
            fields = [
                (unit_ids.take(level.first_units), len(units).bit_length()),
                *weights.pop(0)[1],
            ]
            fields = [(values.take(order), bits) for values, bits in fields]
            if above is not None:
                pointers = Pointers.between(len(level), len(above))
                yield _pointer_table(starts, pointers, offset)
                offset += pointers.table_bytes
                fields.append((starts, pointers.record_bits))
            yield (records := _records(fields, len(level)))
            offset += len(records)
        else:
            yield _unigrams(level, order, starts)
        if above is not None:
            order = by_unit.take(by_suffix)
    yield terminated([units[unit] for unit in unit_order.tolist()])


def _weight_fields(
    level: BackwardLevel, is_top: bool, form: BinaryFormat
) -> tuple[list[NDArray[np.float32]], list[_Field]]:
    """An order's tables of quantised values, and the weights as its records hold them."""
    if not form.quantize:
        # The probability's sign is not stored, so one above zero must not come back negated.
        floats = [np.minimum(level.log10_probability, 0), level.log10_backoff]
        return [], list(zip(floats, form.weight_bits, strict=True))[: 2 - is_top]
    parts = [quantize_probabilities(level.log10_probability, form.quantize)]
    if not is_top:
        parts.append(quantize_backoffs(level.log10_backoff, form.quantize))
    return [part.table for part in parts], [(part.codes, form.quantize) for part in parts[::-1]]


def _unigrams(level: BackwardLevel, order: Ids, starts: Ids) -> NDArray[np.void]:
    records = np.zeros(
        len(level) + 2, [("probability", "<f4"), ("backoff", "<f4"), ("next", "<u8")]
    )
    records["probability"][:-2] = level.log10_probability[order]
    records["backoff"][:-2] = level.log10_backoff[order]
    records["next"][:-1] = starts
    return records


def _pointer_table(starts: Ids, pointers: Pointers, offset: int) -> bytes:
    """The first record whose pointer reaches each value of the high bits, on a word boundary."""
    lowest = np.arange(pointers.table_entries, dtype=np.int32) << pointers.record_bits
    settings = bytes([_POINTER_TABLE_VERSION, MAX_TABLE_BITS]).ljust(8 + -offset % 8, b"\0")
    table = starts.searchsorted(lowest).astype("<u8").tobytes()
    return (settings + table).ljust(pointers.table_bytes, b"\0")


def _records(fields: Sequence[_Field], count: int) -> NDArray[np.uint8]:
    stride = sum(bits for _, bits in fields)
    size = record_bytes(count, stride)
    words = np.zeros(size // 8 + 2, np.uint64)
    start = 0
    for values, bits in fields:
        _pack(words, values.view(np.uint32), bits, start, stride)
        start += bits
    return words.view(np.uint8)[:size]


def _inverse(order: Ids) -> Ids:
    places = np.empty_like(order)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


@kernel
def _grouped(groups: Ids, group_count: int) -> tuple[Ids, Ids]:
    """A stable counting sort: where each group starts, and the order of the members."""
    starts = np.zeros(group_count + 2, np.int32)
    for group in groups:
        starts[group + 2] += 1
    for group in range(2, len(starts)):
        starts[group] += starts[group - 1]
    order = np.empty(len(groups), np.int32)
    for member, group in enumerate(groups):
        order[starts[group + 1]] = member
        starts[group + 1] += 1
    return starts[:-1], order


@kernel
def _pack(
    words: NDArray[np.uint64], values: NDArray[np.uint32], bits: int, start: int, stride: int
) -> None:
    mask = np.uint64((1 << bits) - 1)
    for record in range(len(values)):
        place, value = start + record * stride, np.uint64(values[record]) & mask
        words[place >> 6] |= value << np.uint64(place & 63)
        # In two steps, since a shift by 64 is undefined.
        words[(place >> 6) + 1] |= value >> np.uint64(1) >> np.uint64(63 - (place & 63))
