"""The one rule for which model is best. It sees dev only."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lm_builder.evaluation.bootstrap import SIGNIFICANCE, paired_p_value
from lm_builder.ngram.formats.kenlm.order import KENLM_MAX_ORDER

Criterion = Literal["wer", "word_perplexity", "oov_rate"]

MAX_OOV_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model, and how it did on dev. All candidates were measured on the same sentences."""

    name: str
    log10_probabilities: ArrayLike
    """Of each dev sentence."""
    oov_rate: float
    order: int | None
    """`None` unless it is a plain n-gram model."""
    size: int
    word_errors: ArrayLike | None = None
    """In each dev utterance, if WER was measured."""

    @property
    def is_stock(self) -> bool:
        """Whether stock decoders load it."""
        return self.order is not None and self.order <= KENLM_MAX_ORDER


@dataclass(frozen=True)
class Choice:
    """The outcome of the rule."""

    best: str
    criterion: Criterion
    tied: frozenset[str]
    """The candidates that qualify and that dev cannot tell from the leader, `best` among them."""
    beats_acoustic_model: bool | None
    """Whether `best` makes fewer errors than the acoustic model alone, if that is known."""


def choose_best(candidates: Sequence[Candidate], acoustic_errors: int | None = None) -> Choice:
    """Go by WER where it was measured, and otherwise by word perplexity under a cap on OOV words.

    Among candidates that dev cannot tell apart, take one that stock decoders load, and then the
    smallest. `acoustic_errors` are the dev word errors of the acoustic model alone.
    """
    criterion, costs = _contest(candidates)
    totals = {candidate: float(np.sum(cost)) for candidate, cost in costs.items()}
    leader = min(totals, key=totals.__getitem__)
    beats = None
    if criterion == "wer" and acoustic_errors is not None:
        beats = totals[leader] < acoustic_errors
        if beats:
            # However small dev is, a tie never leads to a model that is no better than none.
            costs = {
                rival: cost for rival, cost in costs.items() if totals[rival] < acoustic_errors
            }
    tied = [
        rival for rival, cost in costs.items() if paired_p_value(cost, costs[leader]) > SIGNIFICANCE
    ]
    best = min(tied, key=lambda rival: (not rival.is_stock, rival.size, totals[rival]))
    return Choice(best.name, criterion, frozenset(rival.name for rival in tied), beats)


def _contest(candidates: Sequence[Candidate]) -> tuple[Criterion, dict[Candidate, ArrayLike]]:
    """What decides, and each qualifying candidate's cost on each sentence."""
    if errors := {
        rival: rival.word_errors for rival in candidates if rival.word_errors is not None
    }:
        return "wer", errors
    # A decoder cannot output an OOV word, however cheaply the perplexity spells it.
    cap = max(MAX_OOV_RATE, min(rival.oov_rate for rival in candidates))
    return "word_perplexity" if cap == MAX_OOV_RATE else "oov_rate", {
        rival: np.negative(rival.log10_probabilities)
        for rival in candidates
        if rival.oov_rate <= cap
    }
