"""The header of a KenLM binary and the size of each part, which the n-gram counts decide."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from corpora.support.errors import InputError

Structure = Literal["trie", "probing"]

MAGIC = b"mmap lm http://kheafield.com/code"
PROBING_SPACE = 1.5
"""Buckets for each entry of a hash table."""
MAX_TABLE_BITS = 64
"""The limit that a trie states for the bits that move from its pointers to a table."""
FLOAT_BITS = (31, 32)
"""The widths of a probability, which needs no sign, and of a back-off weight."""
_QUANTIZED_BITS = range(2, 17)
_BYTE_ORDER_CHECK = struct.pack("<3f3IQ", 0, 1, -0.5, 1, 2**32 - 1, 0, 1)


@dataclass(frozen=True)
class BinaryFormat:
    """Which of KenLM's formats to write."""

    structure: Structure = "trie"
    quantize: int | None = None
    """The bits of each probability and back-off weight above the unigrams."""

    def __post_init__(self) -> None:
        if self.structure not in get_args(Structure):
            raise InputError(f"unknown structure {self.structure!r}; choose trie or probing")
        if self.quantize is not None and self.quantize not in _QUANTIZED_BITS:
            raise InputError("--quantize takes 2 to 16 bits; 8 is usual")
        if self.quantize and self.structure != "trie":
            raise InputError("only a trie can be quantised; leave out --structure or --quantize")

    @property
    def weight_bits(self) -> tuple[int, int]:
        """The widths of a probability and a back-off weight in a trie."""
        return (self.quantize, self.quantize) if self.quantize else FLOAT_BITS


class Pointers(NamedTuple):
    """How one order of a trie points to the next: low bits in the records, high ones in a table."""

    record_bits: int
    table_entries: int

    @classmethod
    def between(cls, count: int, next_count: int) -> "Pointers":
        """The split that takes least room. KenLM works it out again when it loads the file."""
        bits = min(
            range(next_count.bit_length(), -1, -1),
            key=lambda bits: 64 * (next_count >> bits) + bits * (count + 1),
        )
        return cls(bits, (next_count >> bits) + 1)

    @property
    def table_bytes(self) -> int:
        """A word of settings, the entries, and the room to align them."""
        return 8 + 8 * self.table_entries + 7


def header(counts: Sequence[int], form: BinaryFormat) -> bytes:
    """The start of the file."""
    is_trie = form.structure == "trie"
    # KenLM's numbers for probing, and for tries with pointer tables.
    kind = 4 + bool(form.quantize) if is_trie else 0
    settings = struct.pack("<B3xfI?3xI", len(counts), PROBING_SPACE, kind, True, is_trie)
    start = (MAGIC + b" format version 5\n").ljust(56, b"\0") + _BYTE_ORDER_CHECK
    return start + settings + struct.pack(f"<{len(counts)}Q4x", *counts)


def buckets_for(count: int) -> int:
    """The length of a hash table. KenLM multiplies in single precision."""
    return max(count + 1, int(np.float32(PROBING_SPACE) * np.float32(count)))


def record_bytes(count: int, bits: int) -> int:
    """The room of a trie's packed records, with one more for the end and a word of padding."""
    return ((count + 1) * bits + 7) // 8 + 8


def binary_size(counts: Sequence[int], units: Sequence[str], form: BinaryFormat) -> int:
    """The exact bytes of a file whose header has these counts, from the unigrams up."""
    counts = [*counts, 0] if len(counts) == 1 else counts
    spelled = len("".join(units).encode()) + len(units)
    body = _trie_bytes(counts, form) if form.structure == "trie" else _probing_bytes(counts)
    return len(header(counts, form)) + body + spelled


def _probing_bytes(counts: Sequence[int]) -> int:
    vocabulary, *middle, top = map(buckets_for, counts)
    return 8 + 12 * vocabulary + 8 * (counts[0] + 1) + 16 * sum(middle) + 12 * top


def _trie_bytes(counts: Sequence[int], form: BinaryFormat) -> int:
    size = 8 * (counts[0] + 1) + 16 * (counts[0] + 2)
    if form.quantize:
        size += 8 + (2 * len(counts) - 3) * (4 << form.quantize)
    unit_bits = counts[0].bit_length()
    for count, next_count in pairwise(counts[1:]):
        pointers = Pointers.between(count, next_count)
        bits = unit_bits + sum(form.weight_bits) + pointers.record_bits
        size += pointers.table_bytes + record_bytes(count, bits)
    return size + record_bytes(counts[-1], unit_bits + form.weight_bits[0])
