"""Tuning a decoder's weights on dev utterances."""

from collections.abc import Mapping, Sequence

import numpy as np

from corpora.normalize import Normalizer
from corpora.support.progress import progress
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.recognition.acoustic.frames import LogProbabilities
from lm_builder.recognition.rescoring.second_pass import weights_to_fit
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.tuning import ScoredList, Weights, fit_weights

_LIST_SIZE = 24
_MOST_ROUNDS = 4
_PULL = 1.0
"""CTC models share one scale, so the defaults are worth more than a tiny dev set's luck."""
_SETTLED = 0.25
"""Lists made under weights that are this near to the best ones already hold what matters."""

Pools = dict[str, dict[str, tuple[float, ...]]]
"""For each utterance and text, its row of a `ScoredList`'s costs, and then its errors."""


class Tuner:
    """Fits weights to n-best lists, decodes again under them, and pools the lists, in rounds.

    A weight that has a value in `fixed` keeps it.
    """

    def __init__(
        self,
        decoder: Decoder,
        emissions: Mapping[str, LogProbabilities],
        references: Mapping[str, Sequence[str]],
        fixed: Mapping[str, float | None],
    ):
        self._decoder, self._emissions, self._references = decoder, emissions, references
        self._fixed = weights_to_fit(fixed, decoder.second_pass)
        self._normalizer = decoder.scorer.normalizer or Normalizer()
        decoder.weights.with_given(self._fixed)  # Refuses a bad weight before any work.

    def tune(self, names: Sequence[str]) -> Weights:
        """The best weights for these utterances, of which no others play any part."""
        start = weights = self._decoder.weights.with_given(self._fixed)
        if not names or None not in self._fixed.values():
            return weights
        pools: Pools = {name: {} for name in names}
        with progress("Tuning") as bar:
            for _ in range(_MOST_ROUNDS):
                self._add_lists(pools, weights)
                before, weights = weights, fit_weights(_scored(pools), self._fixed, start, _PULL)
                bar.advance(status=str(weights))
                if _distance(before, weights) < _SETTLED:
                    break
        return weights

    def _add_lists(self, pools: Pools, weights: Weights) -> None:
        second_pass, frames = self._decoder.second_pass, map(self._emissions.get, pools)
        lists = self._decoder.first_pass_lists(frames, weights, _LIST_SIZE)
        new = [
            (name, " ".join(found.words), found)
            for name, listed in zip(pools, lists, strict=True)
            for found in listed
            if " ".join(found.words) not in pools[name]
        ]
        errors = word_errors(
            [self._references[name] for name, _, _ in new],
            [self._normalizer.words(text) for _, text, _ in new],
        )
        second = iter(second_pass.costs([text for _, text, _ in new]) if second_pass else ())
        for (name, text, (words, acoustic, language)), count in zip(new, errors, strict=True):
            more = [next(second) - language] if second_pass else []
            pools[name][text] = acoustic, language, len(words), sum(map(len, words)), *more, count


def _scored(pools: Pools) -> list[ScoredList]:
    tables = (np.array(list(pool.values())) for pool in pools.values())
    return [ScoredList(table[:, :-1], table[:, -1]) for table in tables]


def _distance(first: Weights, second: Weights) -> float:
    """How far two sets of weights are apart, with the LM weight counted as a ratio."""
    return max(
        abs(first.lm_weight - second.lm_weight) / max(first.lm_weight, second.lm_weight, 0.1),
        abs(first.insertion_penalty - second.insertion_penalty) / 6,
        abs((first.letter_bonus or 0) - (second.letter_bonus or 0)) / 3,
    )
