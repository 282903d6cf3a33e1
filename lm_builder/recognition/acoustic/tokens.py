"""The output symbols of a CTC model, from its `tokens.txt` or `vocab.json`."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from corpora.reading.lines import read_lines, split_tokens
from corpora.support.errors import InputError
from corpora.support.files import read_json
from segmentation.units.marking import WORD_START

_BLANKS = ("<blk>", "<blank>", "<ctc_blank>", "<pad>", "[pad]", "<eps>", "<epsilon>", "<b>", "")
_SEPARATORS = (" ", "<space>", "|", WORD_START)
_SPECIAL = re.compile(r"<.+>|\[.+\]")
_DISAMBIGUATION_SYMBOL = re.compile(r"#[0-9]+")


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
        found = [self.symbols.index(name) for name in _SEPARATORS if name in self.symbols]
        return found[0] if found and not self.has_pieces else None

    @cached_property
    def written(self) -> dict[str, int]:
        """The tokens that stand for text, with their ids."""
        return {
            symbol: number
            for number, symbol in enumerate(self.symbols)
            if number not in (self.blank, self.separator) and not _SPECIAL.fullmatch(symbol)
        }

    @property
    def characters(self) -> frozenset[str]:
        """The characters that the tokens can spell, composed, in the tokens' own case."""
        texts = (normalize("NFC", symbol).removeprefix(WORD_START) for symbol in self.written)
        return frozenset("".join(texts))


def read_tokens(path: Path | str, blank: str | None = None) -> AcousticTokens:
    """Read `SYMBOL ID` lines, one symbol a line, or a JSON object or list."""
    path = Path(path)
    numbered = _json_tokens(path) if ".json" in path.name.lower() else _listed_tokens(path)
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
    return AcousticTokens(symbols, path, blank)


def _json_tokens(path: Path) -> list[tuple[int, str]]:
    stored = read_json(path)
    if isinstance(stored, list) and all(isinstance(symbol, str) for symbol in stored):
        return list(enumerate(stored))
    if isinstance(stored, dict) and all(isinstance(number, int) for number in stored.values()):
        return [(number, symbol) for symbol, number in stored.items()]
    raise InputError(
        'expected {"token": id, ...} or a list of tokens; from a file of several languages, '
        "save the one that you need",
        path,
    )


def _listed_tokens(path: Path) -> list[tuple[int, str]]:
    rows = [(line, text, split_tokens(text)) for line, text in read_lines(path)]
    filled = [row for row in rows if row[2]]
    if all(len(fields) == 1 for _, _, fields in filled):
        # A line of one space is the space token, unless the list has another separator.
        spaced = not any(fields[0] in _SEPARATORS for _, _, fields in filled)
        listed = [
            fields[0] if fields else " "
            for _, text, fields in rows
            if fields or (spaced and text == " ")
        ]
        return list(enumerate(listed))
    numbered = []
    for line, text, fields in filled:
        if len(fields) == 1 and text.startswith(" "):
            fields = [" ", *fields]
        if len(fields) != 2 or not re.fullmatch(r"[0-9]{1,9}", fields[1]):
            raise InputError(
                f"expected a token and its id, such as `a 5`, not {text!r:.60}", path, line
            )
        numbered.append((int(fields[1]), fields[0]))
    return numbered
