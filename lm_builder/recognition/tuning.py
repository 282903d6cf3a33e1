"""The one search for weights: on dev utterances, never on the utterance that they are used for."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from corpora.reading.in_memory import Source
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Floats, offsets_of
from lm_builder.recognition.transcripts.utterances import Words

_MAX_WEIGHT = 1e6
_LOG_SCALES = np.log([1e-3, 0.1, 0.3, 0.6, 1, 2, 5, 12, 30, 1000])
"""Starting points. Acoustic costs come in many scales: CTC models want about 1, Kaldi about 12."""
_OFFSETS = ("insertion_penalty", "letter_bonus")
_SHARE = "second_pass_weight"
_TEMPERATURES = (0.5, 0.2)


@dataclass(frozen=True)
class Weights:
    """A hypothesis costs its acoustic cost plus these weighted terms, in nats."""

    lm_weight: float = 0.5
    insertion_penalty: float = 0.0
    """For each word; below zero it favours more words."""
    first_pass_weight: float | None = None
    """In rescoring, for the first pass's own cost or rank."""
    letter_bonus: float | None = None
    """Taken off for each letter. It offsets the model's liking for texts that leave letters out."""
    second_pass_weight: float | None = None
    """The share of the LM cost, from 0 to 1, that a second pass's model gives."""

    def __post_init__(self) -> None:
        for name, value in self.as_json().items():
            if not abs(value) <= _MAX_WEIGHT:
                raise InputError(f"{name} is {value}; give a number within ±{_MAX_WEIGHT:,.0f}")
        if self.lm_weight < 0:
            raise InputError(f"the LM weight is {self.lm_weight:g}; give 0 or more")
        if not 0 <= (self.second_pass_weight or 0) <= 1:
            raise InputError(
                f"the second pass's weight is {self.second_pass_weight:g}; give a share from 0 to 1"
            )

    def __str__(self) -> str:
        stated = self.as_json().items()
        return " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in stated)

    def cost(self, acoustic_cost: float, lm_cost: float, words: Sequence[str]) -> float:
        """What a first pass charges for a hypothesis."""
        bonus = (self.letter_bonus or 0) * sum(map(len, words))
        return (
            acoustic_cost + self.lm_weight * lm_cost + self.insertion_penalty * len(words) - bonus
        )

    def with_given(self, given: Mapping[str, float | None]) -> "Weights":
        """These weights, but for the given ones. The penalty and the bonus follow the LM weight."""
        stated = {name: value for name, value in given.items() if value is not None}
        if not self.lm_weight:
            return replace(self, **stated)
        ratio, own = stated.get("lm_weight", self.lm_weight) / self.lm_weight, self.as_json()
        scaled = {name: round(own[name] * ratio, 4) for name in _OFFSETS if name in own}
        return replace(self, **scaled | stated)

    def as_json(self) -> dict[str, float]:
        """The weights that are in use."""
        return {name: value for name, value in vars(self).items() if value is not None}


class ScoredList(NamedTuple):
    """The hypotheses of one dev utterance."""

    costs: Floats
    """One row a hypothesis: acoustic cost, LM cost, words, perhaps the first pass's cost; then,
    if their weights are named, its letters, and what a second pass adds to the LM cost."""
    errors: Floats
    """The word errors of each."""


def fit_weights(
    lists: Sequence[ScoredList],
    fixed: Mapping[str, float | None],
    default: Weights | None = None,
    pull: float = 0.02,
) -> Weights:
    """The weights under which the lists' best hypotheses have the fewest errors.

    A weight that has a value in `fixed` keeps it. The count of errors is a staircase, whose lowest
    step is partly luck, so what is minimised is its expectation over a softmax of the costs.
    `pull` is the price, in errors, of a squared step from the default. It decides where dev cannot.
    """
    from scipy.optimize import minimize

    default = default or Weights()
    given = {name: value for name, value in fixed.items() if value is not None}
    last = [name for name in ("letter_bonus", _SHARE) if name in fixed]
    start = {"lm_weight": default.lm_weight, "insertion_penalty": default.insertion_penalty}
    if lists[0].costs.shape[1] > 3 + len(last) if lists else "first_pass_weight" in fixed:
        start["first_pass_weight"] = default.first_pass_weight or 0.0
    start |= {name: getattr(default, name) or 0.0 for name in last} | given
    free = [name for name in start if name not in given]
    lists = [listed for listed in lists if len(listed.errors) and np.ptp(listed.errors)]
    if not lists or not free:
        return Weights(**start)
    costs, errors = (np.concatenate(column) for column in zip(*lists, strict=True))
    sizes = [len(listed.errors) for listed in lists]
    firsts = offsets_of(sizes)[:-1]
    scales = [name for name in start if name not in (*_OFFSETS, _SHARE)]

    def weights_at(point: Floats) -> tuple[dict[str, float], float]:
        """Scales are searched by their logarithm, and offsets relative to the scales' sum."""
        moved = dict(zip(free, np.clip(point, -10, 10).tolist(), strict=True))
        weights = start | {name: float(np.exp(moved[name])) for name in free if name in scales}
        scale = 1 + sum(abs(weights[name]) for name in scales)
        weights |= {name: start[name] + scale * moved[name] for name in free if name in _OFFSETS}
        if _SHARE in free:
            weights[_SHARE] = min(max(start[_SHARE] + moved[_SHARE] / 2, 0.0), 1.0)
        return weights, scale

    home = np.array([np.log(max(start[name], 1e-3)) if name in scales else 0 for name in free])

    def expected_errors(point: Floats, temperature: float) -> float:
        weights, scale = weights_at(point)
        factors = {"letter_bonus": -1.0, _SHARE: weights["lm_weight"]}
        terms = [value * factors.get(name, 1.0) for name, value in weights.items()]
        total = costs @ np.array([1, *terms]) / (temperature * scale)
        odds = np.exp(np.repeat(np.minimum.reduceat(total, firsts), sizes) - total)
        expected = np.add.reduceat(odds * errors, firsts) / np.add.reduceat(odds, firsts)
        return float(expected.sum() + pull * np.square(point - home).sum())

    seeds = product(*(_LOG_SCALES if name in scales else [0.0] for name in free))
    point = min(
        [home, *map(np.array, seeds)], key=lambda at: expected_errors(at, _TEMPERATURES[-1])
    )
    for temperature in _TEMPERATURES:
        simplex = np.vstack([point, point + 0.4 * np.eye(len(free))])
        options = {"initial_simplex": simplex, "xatol": 0.01, "fatol": 0.01}
        point = minimize(expected_errors, point, (temperature,), "Nelder-Mead", options=options).x
    rounded = {name: float(f"{value:.3g}") for name, value in weights_at(point)[0].items()}
    return Weights(**(rounded | given))


def with_utterances(
    references: Mapping[str, Words], available: Collection[str], origin: Source
) -> dict[str, Words]:
    """The references that have something to be compared with."""
    kept = {name: words for name, words in references.items() if name in available}
    if not any(kept.values()):
        raise InputError(
            f"none of its ids, such as {next(iter(references))!r:.60}, is among the utterances, "
            f"such as {next(iter(available))!r:.60}; start each line with its utterance's id",
            origin,
        )
    if ignored := len(references) - len(kept):
        log.warning(f"{origin}: references with no utterance, ignored: {ignored:,}")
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
