"""Choosing weights on dev utterances, never on the utterance that they are used for."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.recognition.transcripts.utterances import Words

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
    tune: Callable[[Sequence[str]], Weights], dev: Iterable[str], utterances: Iterable[str]
) -> dict[str, Weights]:
    """The weights for each utterance; `tune` gives the best for any set of dev utterances.

    An utterance that is itself in dev gets the best of dev's other half.
    """
    names = sorted(dev)
    overall = tune(names)
    log.info(f"Best on {len(names):,} dev utterances: {overall}" if names else f"Using {overall}")
    chosen = dict.fromkeys(utterances, overall)
    for half, other in ((names[::2], names[1::2]), (names[1::2], names[::2])):
        if inside := [name for name in half if name in chosen]:
            weights = tune(other)
            chosen |= dict.fromkeys(inside, weights)
            log.info(f"For {len(inside):,} of them, tuned on the other {len(other):,}: {weights}")
    return chosen
