"""The back-off n-gram model."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from corpora.reserved import SENTENCE_START_ID
from corpora.tokens import Floats, TokenText
from lm_builder.models.language_model import LanguageModel
from lm_builder.ngram.automaton import ROOT, Automaton, build_automaton, distribution, step
from lm_builder.ngram.sampling import sample_sentences
from lm_builder.ngram.scoring import score_text
from lm_builder.ngram.trie import Level, StoredLevel

ARPA_NAME = "lm.arpa.gz"
"""The file that holds the model in a model folder."""


class NgramModel(LanguageModel):
    """A back-off model of any order. Its states are integers."""

    def __init__(self, units: Sequence[str], levels: Sequence[Level | StoredLevel]):
        self.units = units
        self.stored_levels = list(levels)
        """The levels wherever they are, for reading by slices."""

    @cached_property
    def levels(self) -> list[Level]:
        """The trie, from the unigrams up."""
        stored = self.stored_levels
        return [level.mapped() if isinstance(level, StoredLevel) else level for level in stored]

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return len(self.stored_levels)

    @property
    def ngrams(self) -> int:
        """The number of n-grams of all orders."""
        return sum(map(len, self.stored_levels))

    @cached_property
    def automaton(self) -> Automaton:
        """The form for scoring unit by unit, built on first use."""
        return build_automaton(self.levels)

    def log10_probabilities(self, text: TokenText) -> Floats:
        return score_text(self.levels, text.in_vocabulary(self.units))

    def start(self) -> int:
        return self.advance(ROOT, SENTENCE_START_ID)[1]

    def advance(self, state: int, unit: int) -> tuple[float, int]:
        if not 0 <= unit < len(self.units):
            raise IndexError(f"unit {unit} is not among the model's {len(self.units)}")
        return step(self.automaton, int(state), int(unit))

    def next_log10_probabilities(self, state: int) -> Floats:
        return distribution(self.automaton, state)

    def sample(self, sentences: int, seed: int) -> TokenText:
        return TokenText(self.units, *sample_sentences(self.automaton, sentences, seed))

    def summary(self) -> dict[str, Any]:
        return {"ngrams": self.ngrams, "ngrams_by_order": list(map(len, self.stored_levels))}

    def save(self, folder: Path) -> None:
        from lm_builder.ngram.formats.arpa.writer import write_arpa

        write_arpa(self, folder / ARPA_NAME)
