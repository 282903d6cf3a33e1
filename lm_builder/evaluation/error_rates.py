"""Word and character error rates, with their uncertainty."""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.support.errors import InputError
from corpora.tokens import lengths_of, offsets_of
from lm_builder.evaluation.alignment import CORRECT, Texts, align
from lm_builder.evaluation.bootstrap import SIGNIFICANCE, interval, paired_p_value, resampled_ratios
from lm_builder.evaluation.errors.analysis import ErrorAnalysis

Counts = NDArray[np.int64]

_Z = 1.96
_FEW_DIFFERENCES = 10
_UNSEEN_ERRORS = 3
"""What is never seen may, with 95% confidence, have an expected count of up to three."""


@dataclass(frozen=True)
class Comparison:
    """A second system on the same utterances."""

    wer: float
    difference: float
    """The first system's WER minus this one's."""
    difference_interval: tuple[float, float]
    p_value: float
    better: int
    """The utterances in which the first system makes fewer errors."""
    worse: int
    analysis: ErrorAnalysis = field(repr=False, compare=False)

    @property
    def is_significant(self) -> bool:
        """Whether the utterances tell the systems apart, at the 5% level."""
        return self.p_value <= SIGNIFICANCE


@dataclass(frozen=True)
class ErrorRates:
    """Rates are fractions; intervals are 95% intervals."""

    wer: float
    wer_interval: tuple[float, float]
    cer: float
    """Spaces count as characters."""
    words: int
    errors: int
    substitutions: int
    deletions: int
    insertions: int
    utterances: int
    analysis: ErrorAnalysis = field(repr=False, compare=False)
    """The errors by utterance, speaker and kind, the confusions and the alignments."""
    oracle_wer: float | None = None
    oov_words: int | None = None
    """Running reference words that are not known."""
    oov_recovered: int | None = None
    missing_utterances: int | None = None
    """Utterances that had no hypothesis, and count as deleted."""
    normalized_wer: float | None = None
    """Without case and punctuation, if only one side has them."""
    against: Comparison | None = None

    def as_json(self) -> dict[str, Any]:
        """The measures that were asked for."""
        return _figures(self) | ({"against": _figures(self.against)} if self.against else {})


def word_errors(references: Texts, hypotheses: Texts) -> Counts:
    """The errors of each pair, as sclite counts them. One call for many pairs is the cheapest."""
    paths = align(references, hypotheses)
    return np.array([len(path) - path.count(CORRECT) for path in paths], np.int64)


def error_rates(
    references: Texts,
    hypotheses: Texts,
    nbest: Sequence[Texts] | None = None,
    known: Set[str] | None = None,
    against: Texts | None = None,
) -> ErrorRates:
    """Score lists of words. `nbest` adds the oracle, `known` OOV words, `against` a paired test."""
    names = [str(number) for number in range(1, len(references) + 1)]
    other = None if against is None else ErrorAnalysis(names, references, against, known=known)
    fewest = None if nbest is None else fewest_errors(references, nbest)
    return rates_of(ErrorAnalysis(names, references, hypotheses, known=known), fewest, other)


def fewest_errors(references: Texts, nbest: Sequence[Texts]) -> int:
    """The errors that are left if the best of each list is chosen."""
    sizes = lengths_of(nbest)
    repeated = [said for said, size in zip(references, sizes, strict=True) for _ in range(size)]
    errors = word_errors(repeated, list(chain.from_iterable(nbest)))
    return int(np.minimum.reduceat(errors, offsets_of(sizes)[:-1]).sum())


def rates_of(
    system: ErrorAnalysis, oracle_errors: int | None = None, other: ErrorAnalysis | None = None
) -> ErrorRates:
    """Add up the errors of a system."""
    total = system.total
    if total.wer is None:
        raise InputError("the references hold no words, so there is no error rate")
    oov_words = oov_recovered = None
    if system.known is not None:
        oov_words = sum(map(system.is_oov, chain.from_iterable(system.references)))
        oov_recovered = sum(map(system.is_oov, system.recognised_words()))
    low, high = interval(resampled_ratios(_errors(system), system.counts[:, 0])[0])
    least, most = _wilson_interval(total.errors, total.words)
    return ErrorRates(
        wer=total.wer,
        wer_interval=(min(low, least), max(high, most)),
        cer=system.character_error_rate,
        errors=total.errors,
        **total._asdict(),
        analysis=system,
        oracle_wer=None if oracle_errors is None else oracle_errors / total.words,
        oov_words=oov_words,
        oov_recovered=oov_recovered,
        against=None if other is None else _compare(system, other),
    )


def _errors(system: ErrorAnalysis) -> Counts:
    errors: Counts = system.counts[:, 1:].sum(axis=1)
    return errors


def _wilson_interval(errors: int, words: int) -> tuple[float, float]:
    """The interval if words were independent. A bootstrap of few utterances is narrower still."""
    trials = max(words, errors)
    spread = _Z * math.sqrt(errors * (trials - errors) / trials + _Z**2 / 4)
    scale = trials / words / (trials + _Z**2)
    middle = errors + _Z**2 / 2
    return max(middle - spread, 0) * scale, (middle + spread) * scale


def _compare(system: ErrorAnalysis, other: ErrorAnalysis) -> Comparison:
    ours, theirs, words = _errors(system), _errors(other), system.total.words
    other_wer = other.total.errors / max(other.total.words, 1)
    difference = system.total.errors / words - other_wer
    gaps = ours - theirs
    p_value = paired_p_value(ours, theirs)
    low, high = interval(resampled_ratios(gaps, system.counts[:, 0])[0])
    if np.count_nonzero(gaps) < _FEW_DIFFERENCES:
        # Resampling a handful of differences cannot show how much they vary.
        spread = max(_Z * math.sqrt(np.square(gaps).sum()), _UNSEEN_ERRORS) / words
        low, high = min(low, difference - spread), max(high, difference + spread)
    if p_value > SIGNIFICANCE:
        low, high = min(low, 0.0), max(high, 0.0)
    better, worse = int((gaps < 0).sum()), int((gaps > 0).sum())
    return Comparison(other_wer, difference, (low, high), p_value, better, worse, other)


def _figures(record: ErrorRates | Comparison) -> dict[str, Any]:
    fields = vars(record).items()
    return {key: value for key, value in fields if isinstance(value, int | float | tuple)}
