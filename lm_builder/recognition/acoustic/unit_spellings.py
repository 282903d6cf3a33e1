"""How a morph is spelled: in graphemes, in acoustic tokens, or as a user's lexicon says."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence, Set
from unicodedata import normalize

from corpora.reading.in_memory import Source
from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.pronunciations.lexicon_file import (
    LexiconSource,
    lexicon_lines,
    read_lexicon,
)
from segmentation.graphemes import Graphemes
from segmentation.units.marking import WORD_START

Spelling = tuple[str, ...]

_MAX_MISSING_SHARE = 0.2


class Speller(ABC):
    """Spells morphs."""

    source: Source | None = None
    """The file that decides what can be spelled."""
    max_missing_share = _MAX_MISSING_SHARE
    """How much of a model's unigram probability may go unspelled."""
    remedy = "train on text that the acoustic model can spell (`corpus.alphabet` in a recipe)"

    @abstractmethod
    def spellings(self, unit: str, text: str, first: bool) -> Sequence[Spelling]:
        """Every spelling of a unit with this unescaped text; `first` if it starts the word."""

    def cost(self, unit: str, text: str, spelling: Spelling) -> float:
        """The negative natural logarithm of the probability of one of a unit's spellings."""
        return 0.0

    def check_use(self, used: Set[str]) -> None:  # noqa: B027
        """Look at the symbols that all spellings together use."""


class GraphemeSpeller(Speller):
    """One symbol for each grapheme."""

    def __init__(self, graphemes: Graphemes):
        self._graphemes = graphemes

    def spellings(self, unit: str, text: str, first: bool) -> Sequence[Spelling]:
        return [tuple(self._graphemes.split(text))]


class LetterSpeller(Speller):
    """Spells with a CTC model's letters, longest first, in whichever case they have."""

    def __init__(self, tokens: AcousticTokens, fold: Callable[[str], str], texts: Collection[str]):
        self.source = tokens.path
        self._letters = tokens.written
        self._fold = fold
        self._by_folded = {_decomposed(fold(token)): token for token in sorted(self._letters)}
        longest_first = sorted(filter(None, self._by_folded), key=len, reverse=True)
        self._find = re.compile("|".join([*map(re.escape, longest_first), "."])).findall
        self._check_case(texts)

    def spellings(self, unit: str, text: str, first: bool) -> Sequence[Spelling]:
        letters = self._find(_decomposed(self._fold(text)))
        if not all(letter in self._by_folded for letter in letters):
            return []
        if len(letters) == len(text) and all(letter in self._letters for letter in text):
            return [tuple(text)]  # Keeps the text's own case where the tokens have both.
        return [tuple(self._by_folded[letter] for letter in letters)]

    def check_use(self, used: Set[str]) -> None:
        unused = [token for token in self._letters if token not in used]
        if unused:
            log.warning(
                f"Tokens that no unit holds, so that they are never recognised: {len(unused):,} "
                f"({' '.join(unused[:20])})"
            )

    def _check_case(self, texts: Collection[str]) -> None:
        written = set("".join(texts))
        capitals = [token for token in self._letters if token.isupper()]
        small = [token for token in self._letters if token.islower()]
        cased = 2 * min(len(capitals), len(small)) > max(len(capitals), len(small))
        if cased and (written.isdisjoint(capitals) or written.isdisjoint(small)):
            raise InputError(
                "letter case differs: the tokens have both cases and the model has one; train "
                "on cased text, with `normalize: {lowercase: false}` under `corpus`",
                self.source,
            )
        if any(letter.swapcase() in self._letters for letter in written - self._letters.keys()):
            log.warning("Letter case differs: units are spelled in the case of the tokens.")


class PieceSpeller(Speller):
    """For a model whose units are the acoustic model's own SentencePiece pieces."""

    max_missing_share = 0.05
    remedy = (
        "train on the acoustic model's own pieces (a `sentencepiece` segmenter with `path:` its "
        ".model), or spell the units in a --lexicon"
    )

    def __init__(self, tokens: AcousticTokens):
        self.source = tokens.path
        self._pieces = tokens.written

    def spellings(self, unit: str, text: str, first: bool) -> Sequence[Spelling]:
        options = [(WORD_START + text,), (WORD_START, text)] if first else [(text,)]
        return [pieces for pieces in options if all(piece in self._pieces for piece in pieces)][:1]

    def check_use(self, used: Set[str]) -> None:
        unused = [piece for piece in self._pieces if piece not in used]
        message = f"pieces that are no unit of the model: {len(unused):,} of {len(self._pieces):,}"
        # A character model can be spelled in pieces, but not as the acoustic model spells.
        if 2 * len(unused) > len(self._pieces):
            raise InputError(f"{message}; {self.remedy}", self.source)
        if unused:
            log.warning(f"{self.source}: {message} ({' '.join(unused[:20])})")


class ListedSpeller(Speller):
    """A user's lexicon: a morph or a marked unit, perhaps a probability, and phones or tokens."""

    # The list of missing entries is what the user needs next, so it must get written.
    max_missing_share = 1.0
    remedy = "give a lexicon of this model's morphs, which are listed in its units.txt"

    def __init__(
        self, lexicon: LexiconSource, fold: Callable[[str], str], tokens: AcousticTokens | None
    ):
        self.source = source = lexicon_lines(lexicon)
        self._fold = fold
        self._exact: dict[str, dict[Spelling, float]] = {}
        self._folded: dict[str, dict[Spelling, float]] = {}
        separator = None
        if tokens and tokens.separator is not None:
            separator = tokens.symbols[tokens.separator]
        for morph, symbols, probability, line in read_lexicon(source):
            spelling = tuple(symbol for symbol in symbols if symbol != separator)
            if not spelling:
                raise InputError(f"{morph!r:.40} has no token but {separator}", source, line)
            if tokens and not all(symbol in tokens.written for symbol in spelling):
                self._check_tokens(spelling, tokens, line)
                continue  # Entries for noise, such as `<UNK> <unk>`, spell no text.
            for listed, key in ((self._exact, morph), (self._folded, fold(morph))):
                listed.setdefault(key, {}).setdefault(spelling, abs(math.log(probability)))

    def spellings(self, unit: str, text: str, first: bool) -> Sequence[Spelling]:
        return list(self._costs(unit, text))

    def cost(self, unit: str, text: str, spelling: Spelling) -> float:
        return self._costs(unit, text)[spelling]

    def _costs(self, unit: str, text: str) -> dict[Spelling, float]:
        if not text and unit not in self._exact:
            return {(): 0.0}  # A lone `▁` has no sound.
        listed = self._exact.get(unit) or self._exact.get(text)
        return listed or self._folded.get(self._fold(text), {})

    def _check_tokens(self, spelling: Spelling, tokens: AcousticTokens, line: int) -> None:
        for symbol in spelling:
            if symbol not in tokens.symbols:
                raise InputError(
                    f"{symbol!r:.40} is not in {tokens.path}; spell the entries in those tokens",
                    self.source,
                    line,
                )


def _decomposed(text: str) -> str:
    """Lets `á` match one token, or two if the accent is a token of its own."""
    return normalize("NFD", text)
