"""What each token of a `transformers` tokenizer adds to the text."""

import re
from typing import Any

_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_CONTROL_TOKEN = re.compile(r"<\|.*\|>")
_WORD_END = "</w>"
# Byte-level BPE writes printable bytes as themselves, and the others from U+0100 on.
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_TO_BYTES = {256 + place: byte for place, byte in enumerate(_UNPRINTABLE)}


class TokenBytes(dict[int, bytes]):
    """The UTF-8 of each token by id, which may be part of a letter. Special tokens have none."""

    def __init__(self, tokenizer: Any):
        self._tokenizer = tokenizer
        self._added = dict(tokenizer.added_tokens_decoder)
        self._special = set(tokenizer.all_special_ids)
        vocabulary = tokenizer.get_vocab()
        self._known = set(vocabulary.values())
        self._is_byte_level = "Ġ" in vocabulary and self._joined(["a", "Ġ", "a"]) == "a a"
        self._marks_ends = any(token.endswith(_WORD_END) for token in vocabulary)

    def __missing__(self, number: int) -> bytes:
        self[number] = self._bytes_of(number)
        return self[number]

    def _bytes_of(self, number: int) -> bytes:
        token = self._tokenizer.convert_ids_to_tokens(number) if number in self._known else None
        added = self._added.get(number)
        if not token or number in self._special or getattr(added, "special", False):
            return b""
        if added and _CONTROL_TOKEN.fullmatch(token):
            return b""
        if byte := _BYTE_TOKEN.fullmatch(token):
            return bytes.fromhex(byte[1])
        if self._is_byte_level:
            text = token.replace(_WORD_END, "Ġ") if self._marks_ends else token
            return (
                str(token).encode() if added else str(text).translate(_TO_BYTES).encode("latin-1")
            )
        if self._marks_ends:
            return str(token).replace(_WORD_END, " ").encode()
        # Only after another token does a tokenizer show whether this one starts a word.
        return self._joined(["a", token]).removeprefix("a").encode()

    def _joined(self, tokens: list[str]) -> str:
        return str(self._tokenizer.convert_tokens_to_string(tokens))
