"""Word and character error rates, with their uncertainty."""

from collections.abc import Sequence, Set
from dataclasses import asdict, dataclass
from typing import Any

import jiwer
import numpy as np
from numpy.typing import NDArray

from lm_builder.evaluation.bootstrap import interval, paired_p_value, resampled_ratios
from lm_builder.recognition.transcripts.utterances import Words

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Comparison:
    """A second system on the same utterances."""

    wer: float
    difference: float
    """The first system's WER minus this one's."""
    difference_interval: tuple[float, float]
    p_value: float


@dataclass(frozen=True)
class ErrorRates:
    """Rates are fractions; intervals are 95% bootstrap intervals over utterances."""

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
    oracle_wer: float | None = None
    oov_words: int | None = None
    """Running reference words that are not known."""
    oov_recovered: int | None = None
    against: Comparison | None = None

    def as_json(self) -> dict[str, Any]:
        """The measures that were asked for."""
        return {key: value for key, value in asdict(self).items() if value is not None}


def word_errors(references: Sequence[Words], hypotheses: Sequence[Words]) -> Counts:
    """The edit distance of each pair."""
    return _errors_of(_align(references, hypotheses))


def error_rates(
    references: Sequence[Words],
    hypotheses: Sequence[Words],
    nbest: Sequence[Sequence[Words]] | None = None,
    known: Set[str] | None = None,
    against: Sequence[Words] | None = None,
) -> ErrorRates:
    """Score hypotheses. `nbest` adds the oracle, `known` OOV words, `against` a paired test."""
    aligned = _align(references, hypotheses)
    errors, lengths = _errors_of(aligned), list(map(len, references))
    words = sum(lengths)
    oracle = oov_words = oov_recovered = None
    if nbest is not None:
        pairs = zip(references, nbest, strict=True)
        fewest = [word_errors([truth] * len(listed), listed).min() for truth, listed in pairs]
        oracle = int(sum(fewest)) / words
    if known is not None:
        oov_words = sum(word not in known for reference in references for word in reference)
        oov_recovered = sum(word not in known for word in _recognised_words(aligned))
    return ErrorRates(
        wer=int(errors.sum()) / words,
        wer_interval=interval(resampled_ratios(errors, lengths)[0]),
        cer=jiwer.process_characters(_joined(references), _joined(hypotheses)).cer,
        words=words,
        errors=int(errors.sum()),
        substitutions=aligned.substitutions,
        deletions=aligned.deletions,
        insertions=aligned.insertions,
        utterances=len(references),
        oracle_wer=oracle,
        oov_words=oov_words,
        oov_recovered=oov_recovered,
        against=None if against is None else _compare(errors, references, against),
    )


def _compare(errors: Counts, references: Sequence[Words], other: Sequence[Words]) -> Comparison:
    other_errors, lengths = word_errors(references, other), list(map(len, references))
    ours, theirs = resampled_ratios([errors, other_errors], lengths)
    return Comparison(
        wer=int(other_errors.sum()) / sum(lengths),
        difference=int(errors.sum() - other_errors.sum()) / sum(lengths),
        difference_interval=interval(ours - theirs),
        p_value=paired_p_value(ours, theirs),
    )


def _joined(texts: Sequence[Words]) -> list[str]:
    return [" ".join(words) for words in texts]


def _align(references: Sequence[Words], hypotheses: Sequence[Words]) -> jiwer.WordOutput:
    # jiwer's default would also strip Unicode spaces, which may be part of a word.
    split = jiwer.ReduceToListOfListOfWords()
    return jiwer.process_words(_joined(references), _joined(hypotheses), split, split)


def _errors_of(aligned: jiwer.WordOutput) -> Counts:
    return np.array(
        [
            sum(
                max(run.ref_end_idx - run.ref_start_idx, run.hyp_end_idx - run.hyp_start_idx)
                for run in runs
                if run.type != "equal"
            )
            for runs in aligned.alignments
        ],
        np.int64,
    )


def _recognised_words(aligned: jiwer.WordOutput) -> list[str]:
    return [
        word
        for reference, runs in zip(aligned.references, aligned.alignments, strict=True)
        for run in runs
        if run.type == "equal"
        for word in reference[run.ref_start_idx : run.ref_end_idx]
    ]
