"""All distinct words of a training text, and the bounded part of them that is learned from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpora.inspection.characters import code_points
from corpora.reserved import RESERVED
from corpora.tokens import Offsets, TokenText
from corpora.word_list import WordList

Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class WordTypes:
    """Words with their counts. One whose count is 0 is no training word."""

    words: WordList
    counts: Counts

    @classmethod
    def of_text(cls, text: TokenText) -> "WordTypes":
        """A count for each entry of the text's vocabulary."""
        counts = text.counts()
        counts[: len(RESERVED)] = 0
        return cls(WordList.of(text.vocabulary), counts)

    @classmethod
    def of_counts(cls, counts: Mapping[str, int]) -> "WordTypes":
        """The same words in the same order."""
        return cls(WordList.of(list(counts)), np.fromiter(counts.values(), np.int64, len(counts)))

    def __len__(self) -> int:
        return int(np.count_nonzero(self.counts))

    def sample(self, most: int) -> WordList:
        """Training words from all over the list, whatever their counts."""
        return self.words.take(_evenly(np.flatnonzero(self.counts), most))

    def commonest(self, most: int) -> dict[str, int]:
        """So many words in their own order, and one more for each character that they lack."""
        kept = self.counts > 0
        if len(self) > most:
            least = np.partition(self.counts, -most)[-most]
            kept = self.counts > least
            tied = np.flatnonzero(self.counts == least)
            kept[_evenly(tied, most - int(kept.sum()))] = True
            self._cover_characters(kept)
        places = np.flatnonzero(kept)
        return dict(zip(self.words.take(places), self.counts[places].tolist(), strict=True))

    def _cover_characters(self, kept: NDArray[np.bool_]) -> None:
        known = np.zeros(0x110000, np.bool_)
        for lines in self.words.take(np.flatnonzero(kept)).lines():
            known[code_points(lines.decode(errors="surrogatepass"))] = True
        for block, lines in zip(self.words.blocks(), self.words.lines(), strict=True):
            codes = code_points(lines.decode(errors="surrogatepass"))
            new = np.flatnonzero(~known.take(codes))
            words = block.start + np.flatnonzero(codes == ord("\n")).searchsorted(new)
            in_training = self.counts[words] > 0
            characters, firsts = np.unique(codes[new[in_training]], return_index=True)
            known[characters] = kept[words[in_training][firsts]] = True


def _evenly(places: Offsets, most: int) -> Offsets:
    """Words are listed as the text brings them, so the first ones would stand for its start."""
    return places if len(places) <= most else places[np.arange(most) * len(places) // most]
