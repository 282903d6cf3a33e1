"""The output symbols of a CTC model, and the text that each stands for."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from corpora.support.errors import InputError
from lm_builder.recognition.acoustic.token_files import (
    SEPARATORS,
    is_tokenizer,
    json_numbered,
    numbered_tokens,
)
from segmentation.units.marking import WORD_START, byte_of

_BLANKS = ("<blk>", "<blank>", "<ctc_blank>", "<pad>", "[pad]", "<eps>", "<epsilon>", "<b>", "")
_SPECIAL = re.compile(r"<.+>|\[.+\]")
_DISAMBIGUATION_SYMBOL = re.compile(r"#[0-9]+")
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHER_BYTES = [byte for byte in range(256) if byte not in _PRINTABLE]
_BYTE_OF_LETTER = {256 + place: byte for place, byte in enumerate(_OTHER_BYTES)}
"""Byte-level BPE writes a printable byte as that Latin-1 letter, and the others from U+0100."""
_BYTE_LEVEL_SPACE = chr(256 + ord(" "))
_WORD_PIECE_MARK = "##"


@dataclass(frozen=True)
class AcousticTokens:
    """Symbol `i` belongs to column `i` of the emissions."""

    symbols: tuple[str, ...]
    path: Path | None = None
    blank_symbol: str | None = None
    """The blank, where it has none of the usual names."""

    @cached_property
    def has_pieces(self) -> bool:
        """Whether these are SentencePiece pieces, which begin words with `▁`."""
        return any(len(symbol) > 1 and symbol[0] == WORD_START for symbol in self.symbols)

    @cached_property
    def marks_word_starts(self) -> bool:
        """Whether these are pieces of any kind, which need no token between words."""
        return self.has_pieces or self._is_byte_level or self._has_word_pieces

    @cached_property
    def _is_byte_level(self) -> bool:
        return any(len(symbol) > 1 and symbol[0] == _BYTE_LEVEL_SPACE for symbol in self.symbols)

    @cached_property
    def _has_word_pieces(self) -> bool:
        marked = sum(symbol.startswith(_WORD_PIECE_MARK) for symbol in self.symbols)
        return not (self.has_pieces or self._is_byte_level) and marked > 1

    @cached_property
    def blank(self) -> int | None:
        """The id of the CTC blank."""
        if self.blank_symbol is not None:
            if self.blank_symbol not in self.symbols:
                raise InputError(f"has no token {self.blank_symbol!r}; correct --blank", self.path)
            return self.symbols.index(self.blank_symbol)
        lowered = [symbol.lower() for symbol in self.symbols]
        return next((lowered.index(name) for name in _BLANKS if name in lowered), None)

    def require_blank(self) -> int:
        """The id of the blank, for work that cannot do without it."""
        if self.blank is None:
            raise InputError(
                "no token is named as a CTC blank, such as <blk> or <pad>; name it with --blank, "
                "or add a line <blk> where the blank's column is",
                self.path,
            )
        return self.blank

    @cached_property
    def separator(self) -> int | None:
        """The id of the token that stands between words. Pieces need none."""
        found = [self.symbols.index(name) for name in SEPARATORS if name in self.symbols]
        return found[0] if found and not self.marks_word_starts else None

    @cached_property
    def written(self) -> dict[str, int]:
        """The tokens that stand for text, with their ids."""
        return {
            symbol: number
            for number, symbol in enumerate(self.symbols)
            if number not in (self.blank, self.separator) and not _SPECIAL.fullmatch(symbol)
        }

    @cached_property
    def texts(self) -> list[bytes]:
        """What each token spells in UTF-8, perhaps half a letter. A space parts words."""
        texts = [byte_of(symbol) or b"" for symbol in self.symbols]
        for symbol, number in self.written.items():
            if self._is_byte_level:
                texts[number] = symbol.translate(_BYTE_OF_LETTER).encode("latin-1", "ignore")
            elif self._has_word_pieces:
                texts[number] = f" {symbol}".removeprefix(f" {_WORD_PIECE_MARK}").encode()
            else:
                texts[number] = symbol.replace(WORD_START, " ").encode(errors="ignore")
        if self.separator is not None:
            texts[self.separator] = b" "
        return texts

    @property
    def characters(self) -> frozenset[str]:
        """The characters that the tokens hold whole, composed, in the tokens' own case."""
        texts = (self.texts[number].decode(errors="ignore") for number in self.written.values())
        return frozenset("".join(normalize("NFC", text) for text in texts)) - {" "}


GivenTokens = AcousticTokens | Path | str | Sequence[str] | Mapping[str, int]


def read_tokens(
    source: GivenTokens, blank: str | None = None, language: str | None = None
) -> AcousticTokens:
    """Read the tokens of a file, of a list, or of a mapping from token to id.

    `language` chooses among those of a file such as MMS's, which holds several.
    """
    if isinstance(source, AcousticTokens):
        return source
    path = Path(source) if isinstance(source, Path | str) else None
    if path:
        numbered: list[tuple[int, str]] | None = numbered_tokens(path, language)
    else:
        numbered = json_numbered(dict(source) if isinstance(source, Mapping) else [*source])  # type: ignore[misc]
    if numbered is None:
        raise InputError("the tokens must be a list of strings, or a mapping from token to id")
    numbered.sort()
    # icefall appends its graph's #0, #1 ... to the model's own tokens.
    while numbered and _DISAMBIGUATION_SYMBOL.fullmatch(numbered[-1][1]):
        numbered.pop()
    for expected, (number, symbol) in enumerate(numbered):
        if number != expected:
            raise InputError(
                f"{symbol!r:.40} has id {number} where {expected} is due; ids must run from 0 "
                "with no gap or repeat, as the columns of the emissions do",
                path,
            )
    symbols = tuple(symbol for _, symbol in numbered)
    if len(symbols) < 2:
        raise InputError("lists fewer than two tokens; give a tokens.txt or vocab.json", path)
    [(commonest, times)] = Counter(symbols).most_common(1)
    if times > 1:
        raise InputError(f"lists {commonest!r:.40} {times} times; give each token once", path)
    tokens = AcousticTokens(symbols, path, blank)
    if path and is_tokenizer(path) and tokens.blank is None:
        # NeMo's models, which come with such a file, put the blank after its pieces.
        return AcousticTokens((*symbols, _BLANKS[0]), path)
    return tokens
