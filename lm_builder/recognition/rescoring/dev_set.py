"""Where the weights of a second pass come from: the caller, or dev references."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from corpora.normalize import Normalizer
from corpora.reading.in_memory import as_source
from corpora.reading.transcripts.reader import Source
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Floats
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.recognition.transcripts.utterances import Words, read_references, words_of_texts
from lm_builder.recognition.tuning import (
    ScoredList,
    Weights,
    choose_weights,
    fit_weights,
    with_utterances,
)
from segmentation.units.marking import Marking

_STANDARD_ERRORS = 2
_LARGE_GAIN = 0.25
"""Mending this share of the errors counts even on a dev set too small for statistics."""


class GivenWeights(dict[str, float | None]):
    """The weights by name. `None` stands for one that is to be tuned, or else is 0.

    A letter bonus is never tuned, and is listed only if there is one.
    """

    def __init__(
        self,
        lm_weight: float | None,
        insertion_penalty: float | None,
        first_pass_weight: float | None,
        letter_bonus: float | None,
        has_dev: bool,
    ):
        super().__init__(
            lm_weight=lm_weight,
            insertion_penalty=insertion_penalty,
            first_pass_weight=first_pass_weight,
        )
        if letter_bonus:
            self["letter_bonus"] = letter_bonus
        if lm_weight is None and not has_dev:
            raise InputError(
                "no one LM weight suits every recognizer, and a wrong one adds errors; tune the "
                "weights with --dev-reference, or give --lm-weight (about 0.5 for a CTC model, "
                "and 10 for Kaldi)"
            )
        self.filled(0)

    def filled(self, scale: float) -> Weights:
        """With `scale` for each LM's weight that is not given."""
        defaults = {"lm_weight": scale, "insertion_penalty": 0.0, "first_pass_weight": scale}
        given = {name: value for name, value in self.items() if value is not None}
        return Weights(**defaults | given)


class DevSet:
    """The references of some utterances, and the hypotheses that have been scored for them."""

    def __init__(
        self,
        references: Source | None,
        utterances: Collection[str],
        marking: Marking | None,
        normalizer: Normalizer | None,
    ):
        self._utterances, self._normalizer = utterances, normalizer or Normalizer()
        self._origin = as_source(() if references is None else references, "the dev references")
        self.references: Mapping[str, Words] = {}
        if references is not None:
            listed = read_references(references, marking, self._normalizer)
            self.references = with_utterances(listed, utterances, self._origin)
        self._lists: dict[str, ScoredList] = {}

    def add(self, name: str, hypotheses: Sequence[Words], costs: Floats) -> None:
        """Take more hypotheses of one dev utterance, each with its row of costs."""
        found = words_of_texts(map(" ".join, hypotheses), self._normalizer)
        errors = word_errors([self.references[name]] * len(found), found).astype(np.float64)
        if known := self._lists.get(name):
            costs, errors = np.vstack([known.costs, costs]), np.append(known.errors, errors)
        self._lists[name] = ScoredList(costs, errors)

    def fit(self, names: Collection[str], given: GivenWeights) -> Weights:
        """The best weights for some dev utterances."""
        lists = [self._lists[name] for name in names]
        if any(np.ptp(listed.errors) for listed in lists):
            # The letters are the last column, and count only if they have a weight.
            used = [ScoredList(costs[:, : 1 + len(given)], errors) for costs, errors in lists]
            return fit_weights(used, given)
        if given["lm_weight"] is None:
            raise InputError(
                "too few of these utterances have both better and worse hypotheses to tune the "
                "weights on; give more references, or --lm-weight",
                self._origin,
            )
        return given.filled(0)

    def weights(self, given: GivenWeights, cautious: Weights | None = None) -> dict[str, Weights]:
        """The weights for each utterance. `cautious` ones stay unless dev clearly beats them."""

        def tune(names: Sequence[str]) -> Weights:
            fitted = self.fit(names, given)
            if cautious is None:
                return fitted
            errors = self._errors(names, cautious)
            gains = errors - self._errors(names, fitted)
            chance = _STANDARD_ERRORS * float(np.linalg.norm(gains))
            if gains.sum() > min(chance, _LARGE_GAIN * errors.sum()):
                return fitted
            log.info(
                f"On {len(names):,} utterances the model does not clearly beat the first pass."
            )
            return cautious

        return choose_weights(tune, self._lists, self._utterances)

    def _errors(self, names: Sequence[str], weights: Weights) -> Floats:
        lists = (self._lists[name] for name in names)
        return np.array([errors[weighted(costs, weights).argmin()] for costs, errors in lists])


def weighted(terms: Floats, weights: Weights) -> Floats:
    """The whole cost of each row of acoustic cost, LM cost, words, first-pass cost and letters."""
    first_pass, bonus = weights.first_pass_weight or 0, weights.letter_bonus or 0
    factors = np.array([1, weights.lm_weight, weights.insertion_penalty, first_pass, -bonus])
    costs: Floats = terms @ factors
    return costs
