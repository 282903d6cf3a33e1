"""Cutting an ARPA file into sections and blocks, and parsing the lines of a block."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corpora.reading.lines import MAX_LINE_CHARACTERS
from corpora.support.errors import InputError
from corpora.support.kernels.intrinsics import eight_bytes
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids
from lm_builder.ngram.formats.arpa.header import damaged, header_start
from lm_builder.ngram.formats.fields import Bytes, Fields
from lm_builder.ngram.trie import NEVER, Weights

_BLOCK_BYTES = _OPENING_BYTES = 1 << 20
_SRILM_COMMENT = re.compile(rb"^##.*", re.MULTILINE)
_HEADING = re.compile(rb"\\(?:data\\|end\\|\d{1,9}-grams:)(?=[ \t\r]*\n)")
_LINE_FEED, _PLUS, _MINUS, _POINT, _ZERO, _E, _I, _N, _F = b"\n+-.0einf"
_LOWER_CASE = 0x20
_EACH_BYTE = 0x0101010101010101
_TOP_BITS = np.uint64(0x80 * _EACH_BYTE)
_POWERS_OF_TEN = 10.0 ** np.arange(64)
_ROUNDING = 1e-3
"""IRSTLM writes log10 probabilities a little above 0."""
_LARGEST_BACKOFF = 999.0
_FINE, _WRONG_FIELDS, _WRONG_PROBABILITY, _WRONG_BACKOFF = range(4)


class Block(NamedTuple):
    """Whole lines of one section, without its heading."""

    heading: str
    """Empty before `\\data\\`."""
    lines: bytes
    path: Path
    first_line: int


def read_sections(stream: IO[bytes], path: Path) -> Iterator[Block]:
    """Stream a file in blocks. Each section has at least one."""
    data = stream.read(_OPENING_BYTES).removeprefix(codecs.BOM_UTF8)
    if (opening := header_start(data)) is None:
        raise InputError(
            "not an ARPA model: it has no \\data\\ header with `ngram 1=`; "
            "give a model in ARPA format, as UTF-8 text with LF or CRLF line ends",
            path,
        )
    if data.lstrip().startswith((b"iARPA", b"qARPA")):
        raise InputError("this is IRSTLM's own format; convert it with compile-lm --text=yes", path)
    heading, line, data = "", 1 + data.count(b"\n", 0, opening), data[opening:]
    while data:
        rest = stream.readline(MAX_LINE_CHARACTERS)
        data += rest
        if len(rest) == MAX_LINE_CHARACTERS:
            line += data.count(b"\n")
            raise damaged(f"the line is longer than {MAX_LINE_CHARACTERS:,} bytes", path, line)
        data += b"" if data.endswith(b"\n") else b"\n"
        if b"#" in data and (data.startswith(b"##") or b"\n##" in data):
            data = _SRILM_COMMENT.sub(b"", data)
        start = 0
        for match in _HEADING.finditer(data) if b"\\" in data else ():
            line_start = data.rfind(b"\n", 0, match.start()) + 1
            if not data[line_start : match.start()].strip():
                yield Block(heading, data[start:line_start], path, line)
                line += data.count(b"\n", start, line_start)
                heading, start = match[0].decode(), match.end()
        yield Block(heading, data[start:], path, line)
        line += int(np.count_nonzero(np.frombuffer(data, np.uint8)[start:] == _LINE_FEED))
        data = stream.read(_BLOCK_BYTES)


class Entries(NamedTuple):
    """The n-gram lines of a block."""

    fields: Fields
    first_line: int
    units: Ids
    """The span in `fields.data` of each unit of each n-gram, one after another."""
    log10_probability: Weights
    log10_backoff: Weights

    def line_of(self, unit: int) -> int:
        """The number in the file of the line that holds one of `units`."""
        return self.first_line + self.fields.data[: self.units[unit, 0]].tobytes().count(b"\n")

    def spelling(self, unit: int) -> bytes:
        """One of `units`."""
        start, end = self.units[unit]
        return self.fields.data[start:end].tobytes()


def parse_entries(block: Block, order: int) -> Entries:
    """Parse lines of a log10 probability, `order` units and perhaps a back-off weight."""
    fields = Fields.of(block.lines)
    size = int(np.count_nonzero(np.diff(fields.first_field)))
    units = np.empty((min(size * order, len(fields.spans)), 2), np.int32)
    probability, backoff = np.empty((2, size), np.float32)
    problem, field = _parse_lines(*fields, order, units, probability, backoff)
    if problem != _FINE:
        causes = {
            _WRONG_FIELDS: f"expected a log10 probability, {order} units and perhaps a weight",
            _WRONG_PROBABILITY: f"{fields.text(field)!r} is not a log10 probability",
            _WRONG_BACKOFF: f"{fields.text(field)!r} is not a back-off weight",
        }
        raise damaged(causes[problem], block.path, block.first_line + fields.line_of(field))
    return Entries(fields, block.first_line, units, probability, backoff)


@lean_kernel
def _parse_lines(
    data: Bytes,
    spans: Ids,
    first_field: Ids,
    order: int,
    units: Ids,
    log10_probability: Weights,
    log10_backoff: Weights,
) -> tuple[int, int]:
    """Fill the last three arrays. Returns the first problem and its field."""
    entry = 0
    for line in range(len(first_field) - 1):
        first, count = first_field[line], first_field[line + 1] - first_field[line]
        if not count:
            continue
        if count != order + 1 and count != order + 2:
            return _WRONG_FIELDS, first
        weight = _parse_number(data, spans[first, 0], spans[first, 1])
        if not weight <= _ROUNDING:
            return _WRONG_PROBABILITY, first
        log10_probability[entry] = min(weight, 0.0)
        weight, last = 0.0, first + order + 1
        if count == order + 2:
            weight = _parse_number(data, spans[last, 0], spans[last, 1])
            if not weight <= _LARGEST_BACKOFF:
                return _WRONG_BACKOFF, last
        log10_backoff[entry] = weight
        for place in range(order):
            units[entry * order + place, 0] = spans[first + 1 + place, 0]
            units[entry * order + place, 1] = spans[first + 1 + place, 1]
        entry += 1
    return _FINE, 0


@lean_kernel
def _parse_number(data: Bytes, start: int, end: int) -> float:
    """A decimal number, at least `NEVER`, or NaN. White space follows at `end`."""
    sign = -1.0 if data[start] == _MINUS else 1.0
    start += (data[start] == _MINUS) | (data[start] == _PLUS)
    if end - start >= 3 and data[start] | _LOWER_CASE == _I:
        is_infinite = data[start + 1] | _LOWER_CASE == _N and data[start + 2] | _LOWER_CASE == _F
        return NEVER if is_infinite and sign < 0 else np.nan
    value, position = _read_digits(data, start, 0.0)
    digits, exponent = position - start, 0.0
    if data[position] == _POINT:
        start = position + 1
        value, position = _read_digits(data, start, value)
        digits, exponent = digits + position - start, float(start - position)
    if data[position] | _LOWER_CASE == _E:
        is_negative = data[position + 1] == _MINUS
        start = position + 1 + (is_negative | (data[position + 1] == _PLUS))
        power, position = _read_digits(data, start, 0.0)
        digits *= position > start
        exponent += -power if is_negative else power
    if position != end or not digits:
        return np.nan
    if exponent <= 0 and -exponent < len(_POWERS_OF_TEN):
        value = sign * value / _POWERS_OF_TEN[int(-exponent)]
    else:
        value = sign * value * 10.0**exponent
    return NEVER if value < NEVER else value


@lean_kernel
def _read_digits(data: Bytes, position: int, value: float) -> tuple[float, int]:
    """Append the digits from `position` on to `value`; also return where they end."""
    while True:
        digits = eight_bytes(data, position) ^ np.uint64(_ZERO * _EACH_BYTE)
        # A byte above 9 has its top bit, or gets it here.
        others = (digits | digits + np.uint64(118 * _EACH_BYTE)) & _TOP_BITS
        count = int(np.int64(trailing_zeros(others))) >> 3
        half_shift = np.uint64(32 - 4 * count)
        number = _number_of_eight(digits << half_shift << half_shift)
        value, position = value * _POWERS_OF_TEN[np.uint64(count)] + number, position + count
        if count < 8:
            return value, position


@lean_kernel
def _number_of_eight(digits: np.uint64) -> int:
    """Join neighbouring digits, then pairs, and then fours. The lowest byte is the first digit."""
    pairs = (digits * np.uint64(10) + (digits >> np.uint64(8))) & np.uint64(0x00FF00FF00FF00FF)
    fours = (pairs * np.uint64(100) + (pairs >> np.uint64(16))) & np.uint64(0x0000FFFF0000FFFF)
    return int(np.uint32(fours * np.uint64(10_000) + (fours >> np.uint64(32))))
