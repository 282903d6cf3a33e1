"""A trained model: morphs with costs, by which any word is cut."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from corpora.tokens import Floats
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.viterbi import Analyses, MorphSearch
from segmentation.segmenter import Cuts, morphs_at


@dataclass(frozen=True, eq=False)
class MorphLexicon:
    """Costs are negative log probabilities. There is one state, or one for each category."""

    morphs: Sequence[str]
    emissions: Floats
    """By morph and state."""
    transitions: Floats
    """From state to state; the last is the word boundary."""
    fixed: Mapping[str, Cuts] = field(default_factory=dict)
    """Words that may be cut only at these places."""

    @classmethod
    def of_counts(cls, counts: Mapping[str, float], words: float) -> "MorphLexicon":
        """Baseline's model, in which the end of a word is one more token."""
        numbers = np.array(list(counts.values()), np.float64)
        costs = np.log((numbers.sum() + words) / numbers)
        return cls(list(counts), costs.reshape(-1, 1), np.zeros((2, 2)))

    def analyze(self, batch: WordBatch) -> Analyses:
        """The likeliest morphs of each word; an atom that no morph covers stands alone."""
        if self.fixed:
            batch = batch.cut_only_at(self.fixed)
        return self._search.decode(batch, self.emissions, self.transitions)

    def only(self, morphs: Collection[str]) -> "MorphLexicon":
        """The lexicon without any other morph, and without the fixed words that need one."""
        kept = np.array([morph in morphs for morph in self.morphs], np.bool_)
        return replace(
            self,
            morphs=list(compress(self.morphs, kept)),
            emissions=self.emissions[kept],
            fixed={
                word: cuts
                for word, cuts in self.fixed.items()
                if all(morph in morphs for morph in morphs_at(word, cuts))
            },
        )

    @cached_property
    def _search(self) -> MorphSearch:
        return MorphSearch(self.morphs)
