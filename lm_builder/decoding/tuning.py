"""Choosing weights on dev utterances, never on the utterance that they are used for."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corpora.errors import InputError
from corpora.progress import log
from lm_builder.decoding.error_rates import Counts
from lm_builder.decoding.transcripts import Words

_MAX_WEIGHT = 1e6
_MIN_LM_WEIGHT = 1e-3


@dataclass(frozen=True)
class Weights:
    """A hypothesis costs its acoustic cost plus these weighted terms, in nats."""

    lm_weight: float = 0.5
    insertion_penalty: float = 0.0
    """For each word; below zero it favours more words."""
    first_pass_weight: float | None = None
    """In rescoring, for the first pass's own cost or rank."""

    def __post_init__(self) -> None:
        for name, value in self.as_json().items():
            if not abs(value) <= _MAX_WEIGHT:
                raise InputError(f"{name} is {value}; give a number within ±{_MAX_WEIGHT:,.0f}")

    def __str__(self) -> str:
        stated = self.as_json().items()
        return " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in stated)

    def as_json(self) -> dict[str, float]:
        """The weights that are in use."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def require_lm(self) -> None:
        """Refuse an LM weight with which a graph cannot be searched."""
        if self.lm_weight < _MIN_LM_WEIGHT:
            raise InputError(f"the LM weight is {self.lm_weight:g}; give {_MIN_LM_WEIGHT} or more")


def with_utterances(
    references: Mapping[str, Words], available: Collection[str], path: Path
) -> dict[str, Words]:
    """The references that have something to be compared with."""
    kept = {name: words for name, words in references.items() if name in available}
    if not any(kept.values()):
        raise InputError(
            f"none of its ids, such as {next(iter(references))!r:.60}, is among the utterances, "
            f"such as {next(iter(available))!r:.60}; start each line with its utterance's id",
            path,
        )
    if ignored := len(references) - len(kept):
        log.warning(f"{path}: references with no utterance, ignored: {ignored:,}")
    return kept


def choose_weights(
    candidates: Sequence[Weights], dev_errors: Mapping[str, Counts], utterances: Iterable[str]
) -> dict[str, Weights]:
    """The weights for each utterance, from each dev utterance's errors under each candidate.

    Ties go to the earlier candidate. A dev utterance gets the best of the other half of dev.
    """

    def best(names: Iterable[str]) -> Weights:
        totals = sum((dev_errors[name] for name in names), np.zeros(len(candidates), np.int64))
        return candidates[int(totals.argmin())]

    dev = sorted(dev_errors)
    overall = best(dev)
    crossed = dict.fromkeys(dev[::2], best(dev[1::2])) | dict.fromkeys(dev[1::2], best(dev[::2]))
    chosen = {name: crossed.get(name, overall) for name in utterances}
    log.info(f"Best on {len(dev):,} dev utterances: {overall}" if dev else f"Not tuned: {overall}")
    for weights, number in Counter(crossed[name] for name in chosen if name in crossed).items():
        log.info(f"{number:,} dev utterances get the weights of dev's other half: {weights}")
    return chosen
