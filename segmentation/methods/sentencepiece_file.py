"""A SentencePiece `.model`, which is a protocol buffer, from pieces and their scores."""

import struct
from collections.abc import Sequence

from corpora.reserved import UNKNOWN

_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
_UNIGRAM, _BPE = 1, 2


def sentencepiece_file(pieces: Sequence[tuple[str, float | None]], is_bpe: bool) -> bytes:
    """The pieces keep their order. One without a score is a symbol that no text is cut into."""
    symbols = [piece for piece, score in pieces if score is None]
    # A model must have exactly one unknown piece.
    unknown = next((symbol for symbol in symbols if "unk" in symbol.lower()), None)
    if unknown is None:
        pieces, unknown = [*pieces, (UNKNOWN, None)], UNKNOWN
    listed = []
    for piece, score in pieces:
        kind = _UNKNOWN if piece == unknown else _CONTROL if score is None else _NORMAL
        name = (piece or "<blank>").encode()
        listed.append(_field(1, _field(1, name) + _field(2, score or 0.0) + _field(3, kind)))
    trainer = _field(2, _field(3, _BPE if is_bpe else _UNIGRAM))
    return b"".join([*listed, trainer, _field(3, _field(1, b"identity"))])


def _field(number: int, value: bytes | int | float) -> bytes:
    if isinstance(value, bytes):
        return bytes([number << 3 | 2]) + _varint(len(value)) + value
    if isinstance(value, int):
        return bytes([number << 3]) + _varint(value)
    return bytes([number << 3 | 5]) + struct.pack("<f", value)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
