"""Pieces in capitals, such as LibriSpeech's, with a model of text in lower case."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import PieceSpeller, Spelling


def in_capitals(tokens: AcousticTokens) -> bool:
    """Whether the tokens have capitals and no small letters."""
    return "".join(tokens.written).isupper()


def lowered(tokens: AcousticTokens, lower: Callable[[str], str]) -> AcousticTokens:
    """The same ids, with the tokens that stand for text in lower case."""
    symbols = (lower(symbol) if symbol in tokens.written else symbol for symbol in tokens.symbols)
    return replace(tokens, symbols=tuple(symbols))


class CapitalPieceSpeller(PieceSpeller):
    """Spells each unit as the piece that differs from it only in case."""

    def __init__(self, tokens: AcousticTokens, lower: Callable[[str], str]):
        super().__init__(tokens)
        small = lowered(tokens, lower)
        self._in_small = PieceSpeller(small)
        self._capitals = dict(zip(small.symbols, tokens.symbols, strict=True))

    def spellings(self, unit: str, text: str, first: bool) -> Sequence[Spelling]:
        spellings = self._in_small.spellings(unit, text, first)
        return [tuple(self._capitals[piece] for piece in pieces) for pieces in spellings]
