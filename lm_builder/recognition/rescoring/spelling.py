"""What the symbols of lattices spell, and where along a path each word begins."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED, SENTENCE_START_ID
from corpora.tokens import Floats, Offsets, TokenText, lengths_of, offsets_of
from lm_builder.recognition.rescoring.expansion import Automaton
from lm_builder.recognition.transcripts.lattices.lattice import END, NOTHING
from lm_builder.recognition.transcripts.utterances import is_filler
from segmentation.units.grammar import GAP, UnitGrammar
from segmentation.units.marking import Marking

_IS_DECODER_SYMBOL = re.compile(r"|<eps>|#[0-9]+|![A-Z_]+|\+\+[A-Z]+\+\+").fullmatch
_HASH_FACTOR = 0x5851F42D4C957F2D


def is_unspoken(symbol: str) -> bool:
    """Whether a symbol is a filler, or a decoder's own, such as `!SENT_END` or `++BREATH++`."""
    return is_filler(symbol) or bool(_IS_DECODER_SYMBOL(symbol))


class Spelling(Automaton):
    """As an automaton, it gives 1 for a label that holds the first letter of a word.

    A token is twice a label, plus that value. Without a marking, every symbol is a word.
    """

    start = 0

    def __init__(self, symbols: Sequence[str], marking: Marking | None):
        self.fillers = np.array(list(map(is_unspoken, symbols)))
        texts = [symbol.encode() for symbol in symbols]
        if marking:
            grammar = UnitGrammar([*RESERVED, *symbols], marking)
            spelled = zip(grammar.spellings, grammar.texts, strict=True)
            texts = [units.strip(GAP) or text.encode() for units, text in spelled][len(RESERVED) :]
        texts = [b"" if filler else text for text, filler in zip(texts, self.fillers, strict=True)]
        self.spoken = np.array(list(map(bool, texts)))
        # A unit may be one byte of a letter, so count the bytes that begin one.
        self.letters = np.array([sum(byte >> 6 != 0b10 for byte in text) for text in texts])
        self.pieces = [gap + text for text in texts for gap in (b"", b" ")]
        """What each token adds to a text."""
        if marking:
            self._begins, self._after = self._tables(grammar)
        self.hashes = _hashes(self.pieces)
        """For each token, the factor and the term that extend the hash of a text."""

    def read(self, states: Offsets, labels: Offsets) -> tuple[Floats, Offsets]:
        return self._begins[states, labels], self._after[states, labels]

    def words(self, tokens: Offsets) -> list[str]:
        """The words that a path's tokens spell."""
        text = b"".join(map(self.pieces.__getitem__, tokens.tolist()))
        return text.decode(errors="replace").split(" ")[1:]

    def _tables(self, grammar: UnitGrammar) -> tuple[Floats, Offsets]:
        """A state is a kind of unit, by how it ends. State 0, between words, is that of `<s>`."""
        units = np.arange(len(RESERVED), len(grammar.units))
        endings = np.column_stack([grammar.alone, grammar.marks_end, grammar.may_end])[units]
        _, examples, kinds = np.unique(endings, axis=0, return_index=True, return_inverse=True)
        before = np.array([SENTENCE_START_ID, *units[examples]])
        pairs = np.stack(np.broadcast_arrays(before[:, None], units), axis=-1).ravel()
        text = TokenText(grammar.units, pairs.astype(np.int32), np.arange(0, len(pairs) + 1, 2))
        parts = grammar.word_starts(text)[1::2].reshape(len(before), -1) | self.fillers
        parts[:, NOTHING] = False
        unchanged = np.arange(len(before))[:, None]
        after = np.where(self.spoken, kinds.ravel() + 1, np.where(parts, 0, unchanged))
        return (parts & self.spoken).astype(np.float64), after


class WordCollector(Automaton):
    """Reads tokens, and gives the number of the word that each one completes, or 0.

    A state is the part of a word that has been read. States and words are numbered alike.
    """

    start = 0

    def __init__(self, spelling: Spelling):
        self._pieces = spelling.pieces
        self.texts, self._numbers = [b""], {b"": 0}

    def read(self, states: Offsets, labels: Offsets) -> tuple[Floats, Offsets]:
        completes = (labels % 2 == 1) | (labels == 2 * END)
        steps = np.where(completes, 0, states) * len(self._pieces) + labels
        distinct, places = np.unique(steps, return_inverse=True)
        after = np.array(
            [self._longer(*divmod(step, len(self._pieces))) for step in distinct.tolist()]
        )
        return np.where(completes, states, 0).astype(np.float64), after[places]

    def _longer(self, state: int, token: int) -> int:
        text = self.texts[state] + self._pieces[token].lstrip(b" ")
        number = self._numbers.setdefault(text, len(self.texts))
        if number == len(self.texts):
            self.texts.append(text)
        return number


def _hashes(pieces: Sequence[bytes]) -> NDArray[np.int64]:
    """A polynomial in the bytes, so that all cuts of one text have the same hash."""
    lengths = lengths_of(pieces)
    offsets, powers = offsets_of(lengths), np.cumprod([1, *[_HASH_FACTOR] * lengths.max()])
    to_end = np.repeat(offsets[1:], lengths) - np.arange(offsets[-1]) - 1
    sums = offsets_of(np.frombuffer(b"".join(pieces), np.uint8) * powers[to_end])
    return np.column_stack([powers[lengths], np.diff(sums[offsets])])
