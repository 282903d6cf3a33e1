"""The back-off n-gram model."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import SENTENCE_START_ID
from corpora.tokens import Floats, TokenText
from lm_builder.models.language_model import LanguageModel
from lm_builder.ngram.counting.spooled_trie import SpooledTrie
from lm_builder.ngram.formats.trie_file import NGRAMS_FILE, check_trie, map_trie, write_trie
from lm_builder.ngram.linking import link
from lm_builder.ngram.sampling import sample_sentences
from lm_builder.ngram.scoring import score_text
from lm_builder.ngram.stepping import distribution, step
from lm_builder.ngram.trie import ROOT, Level, Trie, join_levels, levels_of


class NgramModel(LanguageModel):
    """A back-off model of any order. Its states are integers."""

    def __init__(self, units: Sequence[str], ngrams: Trie | SpooledTrie | Sequence[Level]):
        self.units = units
        self._stored = ngrams if isinstance(ngrams, Trie | SpooledTrie) else join_levels([*ngrams])
        self._unchecked_file: Path | None = None

    @classmethod
    def open(cls, path: Path) -> "NgramModel":
        """Map a model's own file. Nothing of the n-grams is read until it is used."""
        model = cls(*map_trie(path))
        model._unchecked_file = path
        return model

    @cached_property
    def trie(self) -> Trie:
        """The arrays, for the kernels that look n-grams up."""
        if isinstance(self._stored, SpooledTrie):
            self._stored = self._stored.mapped()
        return self._stored

    @cached_property
    def linked(self) -> Trie:
        """The arrays with their links, for the kernels that step."""
        return link(self.trie)

    def checked(self) -> Trie | SpooledTrie:
        """The arrays, known to be sound. Call it before work that goes through all of them."""
        if self._unchecked_file:
            check_trie(self.trie, self._unchecked_file)
            self._unchecked_file = None
        return self._stored

    @cached_property
    def levels(self) -> list[Level]:
        """The n-grams of each order, from the unigrams up."""
        self.checked()
        return list(levels_of(self.trie))

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return len(self._stored.level_starts) - 1

    @property
    def ngrams(self) -> int:
        """The number of n-grams of all orders."""
        return len(self._stored.tokens) - 1

    @property
    def sizes(self) -> list[int]:
        """The number of n-grams of each order."""
        return list(np.diff(self._stored.level_starts).tolist())

    def log10_probabilities(self, text: TokenText) -> Floats:
        return score_text(self.trie, text.in_vocabulary(self.units))

    def start(self) -> int:
        return self.advance(ROOT, SENTENCE_START_ID)[1]

    def advance(self, state: int, unit: int) -> tuple[float, int]:
        if not 0 <= unit < len(self.units):
            raise IndexError(f"unit {unit} is not among the model's {len(self.units)}")
        return step(self.linked, self._known_state(state), int(unit))

    def next_log10_probabilities(self, state: int) -> Floats:
        return distribution(self.linked, self._known_state(state))

    def sample(self, sentences: int, seed: int) -> TokenText:
        return TokenText(self.units, *sample_sentences(self.linked, sentences, seed))

    def summary(self) -> dict[str, Any]:
        return {"ngrams": self.ngrams, "ngrams_by_order": self.sizes}

    def save(self, folder: Path) -> None:
        write_trie(self.units, self.linked, folder / NGRAMS_FILE)

    def _known_state(self, state: int) -> int:
        if not 0 <= state < len(self._stored.log10_backoff):
            raise IndexError(f"{state} is no state of this model")
        return int(state)
