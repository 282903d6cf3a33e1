"""The price of spelling out a word that a model's units cannot."""

import math
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corpora.reserved import RESERVED, UNKNOWN_ID
from corpora.tokens import Floats, TokenText

if TYPE_CHECKING:
    from lm_builder.ngram.model import NgramModel

SPELLING_FILE = "spelling.bin"
_VERSION_1_FILE = "spelling.arpa.gz"
_ORDER = 6


def train_spelling(word_types: Iterable[str], folder: Path) -> None:
    """Write a Kneser-Ney character 6-gram over word types; `</s>` ends a word."""
    from lm_builder.ngram.estimate.kneser_ney import estimate

    _write(estimate(TokenText.from_sentences(word_types), _ORDER), folder)


def _write(characters: "NgramModel", folder: Path) -> None:
    from lm_builder.ngram.formats.trie_file import write_trie

    write_trie(characters.units, characters.linked, folder / SPELLING_FILE)


class SpellingModel:
    """A distribution over all strings. The model is read only once a word needs it."""

    def __init__(self, folder: Path, vocabulary_mass: float = 0.0):
        self._folder = folder
        self.vocabulary_mass = vocabulary_mass
        """What the character model gives to words that a word model knows, and never spells."""

    def excluding(self, vocabulary: Sequence[str]) -> "SpellingModel":
        """The same distribution over the strings outside a vocabulary."""
        mass = float(np.sum(10 ** self.log10_probabilities(vocabulary)))
        return SpellingModel(self._folder, mass)

    def log10_probabilities(self, words: Sequence[str]) -> Floats:
        """The log10 probability of each word."""
        if not words:
            return np.zeros(0)
        model = self._characters
        text = TokenText.from_sentences(words, model.units)
        # The model's <unk> stands for all unseen characters, so they share it.
        unseen_characters = sys.maxunicode + 1 - (len(model.units) - len(RESERVED))
        shares = text.sum_by_sentence(text.ids == UNKNOWN_ID) * math.log10(unseen_characters)
        starts = text.offsets[:-1] + np.arange(len(text))
        totals: Floats = np.add.reduceat(model.log10_probabilities(text), starts)
        return totals - shares - math.log10(1 - self.vocabulary_mass)

    def save(self, folder: Path) -> None:
        """Write the character model into a model folder."""
        _write(self._characters, folder)

    @cached_property
    def _characters(self) -> "NgramModel":
        from lm_builder.ngram.model import NgramModel

        path = self._folder / SPELLING_FILE
        if not path.exists() and (self._folder / _VERSION_1_FILE).exists():
            from lm_builder.ngram.formats.arpa.reader import read_arpa

            return read_arpa(self._folder / _VERSION_1_FILE)
        return NgramModel.open(path)
