"""A trained model: morphs with counts, by which any word is cut."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpora.tokens import Floats
from segmentation.morfessor.batch import WordBatch
from segmentation.morfessor.viterbi import Analyses, Decoder


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Each morph's count, and the number of words that were counted."""

    counts: Mapping[str, int]
    words: int

    def analyze(self, batch: WordBatch) -> Analyses:
        """The likeliest morphs of each word; an atom that no morph covers stands alone."""
        return self._decoder.decode(batch, self.costs[:, None], np.zeros((2, 2)))

    @cached_property
    def costs(self) -> Floats:
        """The negative log probability of each morph."""
        counts = np.array(list(self.counts.values()), np.float64)
        return np.log(counts.sum() + self.words) - np.log(counts)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(list(self.counts))
