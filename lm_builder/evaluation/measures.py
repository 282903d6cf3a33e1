"""Per-sentence scores, and the measures that add them up."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from typing import Any, cast

import numpy as np

from corpora.normalize import Normalizer
from corpora.reserved import UNKNOWN
from corpora.tokens import Floats


@dataclass(frozen=True)
class Measures:
    """How well a model predicts a text. `word_perplexity` is the figure that ranks models."""

    words: int
    sentences: int
    oov_rate: float
    units_per_word: float
    unit_perplexity: float
    log10_probability: float
    word_perplexity: float
    bits_per_char: float
    gaps: int = 0
    """How often the text itself says `<unk>`. No other figure counts these."""
    signature: str = ""
    """How the text was measured. Compare figures only where it is the same."""

    def as_dict(self) -> dict[str, Any]:
        """The object that `results.json` and `ppl --json` hold."""
        return asdict(self)


@dataclass(frozen=True)
class SentenceScores:
    """Each array has one value a sentence.

    A gap, the text's own `<unk>`, is an OOV word here, or else a hypothesis would gain by having
    one. The measures leave gaps out, since they say nothing about the model.
    """

    log10_probability: Floats
    words: Floats
    oov_words: Floats
    units: Floats
    characters: Floats
    """With a space or a line end after each word."""
    known_log10_probability: Floats
    """Of the known units and `</s>`, by the language model alone."""
    known_tokens: Floats
    signature: str
    gaps: Floats | float = 0
    gap_log10_probability: Floats | float = 0

    def without_gaps(self) -> "SentenceScores":
        """The part of each score that the measures add up."""
        return replace(
            self,
            log10_probability=self.log10_probability - self.gap_log10_probability,
            words=self.words - self.gaps,
            oov_words=self.oov_words - self.gaps,
            units=self.units - self.gaps,
            characters=self.characters - self.gaps * (len(UNKNOWN) + 1),
            gaps=0,
            gap_log10_probability=0,
        )

    def measures(self) -> Measures:
        """Add the sentences up."""
        return measures_of([self])

    @classmethod
    def concatenate(cls, blocks: Iterable["SentenceScores"]) -> "SentenceScores":
        """The scores of one or more consecutive parts of a text, as one."""
        first, *rest = blocks
        if not rest:
            return first
        arrays = {
            name: np.concatenate([getattr(block, name) for block in (first, *rest)])
            for name in first._arrays()
        }
        return replace(first, **cast(Any, arrays))

    def _arrays(self) -> dict[str, Floats]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def measures_of(blocks: Iterable[SentenceScores]) -> Measures:
    """Add up the parts of a text, of which only one is held at a time."""
    sums, sentences, gaps, signature = defaultdict[str, float](float), 0, 0, ""
    for block in blocks:
        for name, values in block.without_gaps()._arrays().items():
            sums[name] += float(values.sum())
        sentences, gaps = sentences + len(block.words), gaps + int(np.sum(block.gaps))
        signature = block.signature
    words, total = int(sums["words"]), sums["log10_probability"]
    return Measures(
        words=words,
        sentences=sentences,
        oov_rate=sums["oov_words"] / max(words, 1),
        units_per_word=sums["units"] / max(words, 1),
        unit_perplexity=perplexity(sums["known_log10_probability"], sums["known_tokens"]),
        log10_probability=total,
        word_perplexity=perplexity(total, words + sentences),
        bits_per_char=-total * math.log2(10) / max(sums["characters"], 1),
        gaps=gaps,
        signature=signature,
    )


def signature_of(normalizer: Normalizer | None, spells_oov: bool) -> str:
    """All that a perplexity depends on, beside the model and the text."""
    rules = "none"
    if normalizer:
        rules = hashlib.sha256(normalizer.model_dump_json().encode()).hexdigest()[:8]
    oov = "spelled" if spells_oov else "unk"
    return f"per:word|ends:counted|oov:{oov}|cuts:1|norm:{rules}|version:{version('lm-builder')}"


def perplexity(log10_probability: float, events: float) -> float:
    """The inverse of the mean probability of an event, at most 1e308 so that JSON can hold it."""
    return math.pow(10, min(-log10_probability / max(events, 1), 308))
