"""One Kneser-Ney model from real and sampled text, mixed n-gram by n-gram.

One weight for all samples wastes most of what they know. They should fill in where the real text
is thin, and tell a likely n-gram that it holds once from an accident.
"""

from collections.abc import Sequence

from corpora.support.progress import progress
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.graph import model_of
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.fitting import fit_weigher
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.refit.smoothing.weighing import smooth

_SAMPLES_PRIOR_WEIGHT = 0.5
"""What all samples together count for before fitting, in real corpora."""


def blend(
    real: Sequence[TokenText], samples: TokenText, dev: TokenText, order: int, memory: int | None
) -> NgramModel:
    """Holds real contexts and recurring sampled ones, weighed and discounted to suit `dev`."""
    texts, vocabulary = [*real, samples], samples.vocabulary
    with progress("Counting real and sampled text"):
        # Given twice, every context of the real text recurs.
        graph = grow(TokenText.concatenate([*real, *texts]), order, len(vocabulary), memory)
        evidence = Evidence(graph, texts)
    real_units = sum(text.predicted_tokens for text in real)
    samples_weight = _SAMPLES_PRIOR_WEIGHT * min(real_units / samples.predicted_tokens, 1)
    weigher = Weigher(evidence.width, [1.0] * len(real) + [samples_weight])
    with progress("Weighing real and sampled n-grams"):
        fit_weigher(weigher, evidence, dev.in_vocabulary(vocabulary))
        return model_of(smooth(evidence, weigher), vocabulary)
