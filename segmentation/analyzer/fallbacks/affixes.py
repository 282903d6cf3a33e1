"""An analysis without its stem: what the guesser counts and the neural model predicts."""

from itertools import accumulate
from typing import NamedTuple

from segmentation.analyzer.analysis import Analysis, Stage, inner_cuts, shared_length


class Affixes(NamedTuple):
    """`kali^w^anu` read as `kali<verb>` is the stem `kali` with `(), ("", "w", "anu"), <verb>`."""

    prefixes: tuple[str, ...]
    suffixes: tuple[str, ...]
    """All that follows the stem, split at the cuts. The first piece ends the stem's own morph."""
    lexical: str
    """The rest of the reading."""

    @classmethod
    def of(cls, analysis: Analysis) -> "Affixes":
        """The stem is the longest start of the lemma with which a morph begins."""
        morphs, lemma = analysis.morphs, analysis.lemma
        shared = [shared_length(morph, lemma) for morph in morphs]
        stem = max(shared)
        root = shared.index(stem)
        suffixes = (morphs[root][stem:], *morphs[root + 1 :])
        return cls(tuple(morphs[:root]), suffixes, analysis.reading[stem:])

    def around(self, stem: str, stage: Stage, weight: float) -> Analysis:
        """The analysis of the word that these affixes make of a stem."""
        morphs = (*self.prefixes, stem + self.suffixes[0], *self.suffixes[1:])
        form = "".join(morphs)
        cuts = inner_cuts(accumulate(map(len, morphs)), form)
        return Analysis(form, stem + self.lexical, cuts, stage, weight)
