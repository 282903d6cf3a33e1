"""The price of spelling out a word that a model's units cannot."""

import math
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corpora.inspection.characters import code_points
from corpora.reserved import RESERVED, UNKNOWN_ID
from corpora.tokens import Floats, TokenText, lengths_of, numbering, offsets_of
from corpora.word_list import WordList

if TYPE_CHECKING:
    from lm_builder.ngram.model import NgramModel

SPELLING_FILE = "spelling.bin"
_VERSION_1_FILE = "spelling.arpa.gz"
_ORDER = 6
SPELLED_WORD_TYPES = 500_000
"""The most words to learn from. Only the rare word that no units spell is priced by them."""


def train_spelling(word_types: Sequence[str], folder: Path) -> None:
    """Write a Kneser-Ney character 6-gram over word types; `</s>` ends a word."""
    from lm_builder.ngram.estimate.kneser_ney import estimate

    _write(estimate(_characters_of(word_types), _ORDER), folder)


def _characters_of(words: Sequence[str]) -> TokenText:
    """Each word as a sentence of characters."""
    joined, index = "".join(words), numbering()
    numbers = np.zeros(sys.maxunicode + 1, np.int32)
    for character in dict.fromkeys(joined):
        numbers[ord(character)] = index[character]
    offsets = offsets_of(lengths_of(words))
    return TokenText(list(index), numbers.take(code_points(joined)), offsets)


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
        batches = WordList.of(vocabulary).batches()
        masses = (np.sum(10 ** self.log10_probabilities(words)) for words in batches)
        return SpellingModel(self._folder, float(sum(masses)))

    def log10_probabilities(self, words: Sequence[str]) -> Floats:
        """The log10 probability of each word."""
        if not words:
            return np.zeros(0)
        model = self._characters
        text = _characters_of(words).in_vocabulary(model.units)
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
