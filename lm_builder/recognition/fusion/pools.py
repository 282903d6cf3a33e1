"""Tuning on pools: each utterance's hypotheses from several searches."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from corpora.normalize import Normalizer
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.recognition.fusion.written_text import Score, WrittenScorer
from lm_builder.recognition.rescoring.second_pass import SecondPass
from lm_builder.recognition.transcripts.timed import Transcript
from lm_builder.recognition.tuning import ScoredList, Weights, fit_weights

GivenWeights = Mapping[str, float | None]
"""Each weight by name, with its value if the user has fixed it."""


class Hypothesis(NamedTuple):
    """One reading of a recording. Costs are in nats and not weighted."""

    transcript: Transcript
    acoustic_cost: float
    score: Score

    def cost(self, weights: Weights) -> float:
        """What the search charges for it."""
        return self.acoustic_cost - self.score.weighted(weights)


def ranked(pool: Sequence[Hypothesis], weights: Weights) -> list[Hypothesis]:
    """The hypotheses, best first."""
    return sorted(pool, key=lambda one: one.cost(weights))


def rescored(
    pool: Sequence[Hypothesis], scorer: WrittenScorer, second_pass: SecondPass
) -> list[Hypothesis]:
    """The hypotheses, each with what the second pass thinks of the words that can be spelled."""
    texts = [scorer.spellable(one.transcript.text) for one in pool]
    firsts = (scorer.score(text).log_probability for text in texts)
    return [
        one._replace(score=one.score._replace(second_pass_gain=-cost - first))
        for one, first, cost in zip(pool, firsts, second_pass.costs(texts).tolist(), strict=True)
    ]


def pool_tuner(
    pools: Mapping[str, Sequence[Hypothesis]],
    references: Mapping[str, Sequence[str]],
    normalizer: Normalizer,
    given: GivenWeights,
    start: Weights,
) -> Callable[[Sequence[str]], Weights]:
    """What gives the best weights for any of the utterances that have references."""
    lists = {}
    for name, said in references.items():
        # A text that several searches found must not count several times.
        best_first = sorted(pools[name], key=lambda one: one.acoustic_cost)
        distinct = {tuple(normalizer.words(one.transcript.text)): one for one in best_first[::-1]}
        costs = [
            (heard - score.hotword_credit, -score.log_probability, score.words, score.letters)
            + ((-score.second_pass_gain,) if "second_pass_weight" in given else ())
            for _, heard, score in distinct.values()
        ]
        errors = word_errors([said] * len(distinct), list(distinct))
        lists[name] = ScoredList(np.array(costs), errors.astype(np.float64))
    # The bonus for letters already does what a penalty for words would.
    fixed = {"letter_bonus": None, **given, "insertion_penalty": start.insertion_penalty}
    return lambda names: fit_weights([lists[name] for name in names], fixed, start)
