"""Tuning a decoder's weights on dev utterances."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from corpora.normalize import Normalizer
from corpora.support.progress import progress
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.recognition.acoustic.frames import LogProbabilities
from lm_builder.recognition.search.decoder import Decoded, Decoder
from lm_builder.recognition.tuning import ScoredList, Weights, fit_weights

_LIST_SIZE = 24
_MOST_ROUNDS = 4
_PULL = 1.0
"""CTC models share one scale, so the defaults are worth more than a tiny dev set's luck."""
_SETTLED = 0.25
"""Lists made under weights that are this near to the best ones already hold what matters."""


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
        self._fixed = {**dict.fromkeys(("lm_weight", "insertion_penalty", "letter_bonus")), **fixed}
        self._normalizer = decoder.scorer.normalizer or Normalizer()
        self._start()  # Refuses a bad weight before any work.

    def tune(self, names: Sequence[str]) -> Weights:
        """The best weights for these utterances, of which no others play any part."""
        start = weights = self._start()
        if not names or None not in self._fixed.values():
            return weights
        pools: dict[str, dict[str, tuple[Decoded, int]]] = {name: {} for name in names}
        with progress("Tuning") as bar:
            for _ in range(_MOST_ROUNDS):
                self._add_lists(pools, weights)
                before, weights = weights, fit_weights(_scored(pools), self._fixed, start, _PULL)
                bar.advance(status=str(weights))
                if _distance(before, weights) < _SETTLED:
                    break
        return weights

    def _start(self) -> Weights:
        """The decoder's own weights. A given LM weight scales the bonus that goes with it."""
        own = self._decoder.weights
        given = {name: value for name, value in self._fixed.items() if value is not None}
        ratio = given.get("lm_weight", own.lm_weight) / (own.lm_weight or 1)
        return replace(own, **{"letter_bonus": round((own.letter_bonus or 0) * ratio, 3), **given})

    def _add_lists(
        self, pools: dict[str, dict[str, tuple[Decoded, int]]], weights: Weights
    ) -> None:
        lists = self._decoder.nbest_batch(map(self._emissions.get, pools), weights, _LIST_SIZE)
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
        for (name, text, found), count in zip(new, errors.tolist(), strict=True):
            pools[name][text] = found, count


def _scored(pools: Mapping[str, Mapping[str, tuple[Decoded, int]]]) -> list[ScoredList]:
    tables = (
        np.array(
            [
                (acoustic, language, len(words), sum(map(len, words)), errors)
                for (words, acoustic, language), errors in pool.values()
            ]
        )
        for pool in pools.values()
    )
    return [ScoredList(table[:, :-1], table[:, -1]) for table in tables]


def _distance(first: Weights, second: Weights) -> float:
    """How far two sets of weights are apart, with the LM weight counted as a ratio."""
    return max(
        abs(first.lm_weight - second.lm_weight) / max(first.lm_weight, second.lm_weight, 0.1),
        abs(first.insertion_penalty - second.insertion_penalty) / 6,
        abs((first.letter_bonus or 0) - (second.letter_bonus or 0)) / 3,
    )
