"""One Kneser-Ney model from real counts and the counts that a better model expects.

Expected counts follow Suresh, Roark, Riley and Schogol (2021). They are mixed with the real ones
n-gram by n-gram, since one weight for all wastes half of what they know. They should fill in where
the real text is thin, and tell a likely n-gram that it holds once from an accident.
"""

from collections.abc import Sequence

from corpora.support.progress import progress
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.budget.stretches import sample_of
from lm_builder.ngram.refit.graph import model_of
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.expected_counts import Teacher, expected_counts
from lm_builder.ngram.refit.smoothing.fitting import fit_weigher
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.refit.smoothing.weighing import smooth

_MOST_REAL_HISTORIES = 25_000_000
_EXPECTED_CORPORA = 8
"""Expected counts are scaled to those of a text so many times as long as the real one."""
_EXPECTED_PRIOR_WEIGHT = 0.5
"""What they count for before fitting, in real corpora."""


def blend(
    real: Sequence[TokenText],
    samples: TokenText,
    teacher: Teacher,
    dev: TokenText,
    order: int,
    memory: int | None,
) -> NgramModel:
    """Holds the n-grams of all contexts that recur, weighed and discounted to suit `dev`."""
    vocabulary, whole = samples.vocabulary, TokenText.concatenate(real)
    with progress("Counting real and sampled text"):
        graph = grow(TokenText.concatenate([whole, samples]), order, len(vocabulary), memory)
    histories = TokenText.concatenate([sample_of(whole, _MOST_REAL_HISTORIES), samples])
    scale = _EXPECTED_CORPORA * whole.predicted_tokens / histories.predicted_tokens
    expected = expected_counts(graph, histories, teacher).times(scale)
    with progress("Weighing real and expected counts"):
        evidence = Evidence(graph, real, expected)
        priors = [1.0] * len(real) + [_EXPECTED_PRIOR_WEIGHT / _EXPECTED_CORPORA]
        weigher = Weigher(evidence.width, priors)
        fit_weigher(weigher, evidence, dev.in_vocabulary(vocabulary))
        return model_of(smooth(evidence, weigher), vocabulary)
