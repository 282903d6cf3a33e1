"""One Kneser-Ney model from real and sampled text, mixed n-gram by n-gram.

One weight for all samples wastes most of what they know. They should fill in where the real text
is thin, and tell a likely n-gram that it holds once from an accident.
"""

from collections.abc import Sequence

import numpy as np
import torch

from corpora.reserved import UNKNOWN_ID
from corpora.support.progress import progress
from corpora.support.training.devices import choose_device, seeded
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.blend.evidence import Evidence
from lm_builder.ngram.refit.blend.fitting import fit_weigher
from lm_builder.ngram.refit.blend.weigher import Weigher
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.budget.matching import lookups
from lm_builder.ngram.refit.budget.smoothing import interpolate
from lm_builder.ngram.refit.graph import SMALLEST, model_of

_NODES_AT_ONCE = 1 << 16
_SAMPLES_PRIOR_WEIGHT = 0.5
"""What all samples together count for before fitting, in real corpora."""


def blend(
    real: Sequence[TokenText], samples: TokenText, dev: TokenText, order: int, memory: int | None
) -> NgramModel:
    """Holds real contexts and recurring sampled ones, weighed and discounted to suit `dev`."""
    choose_device("cpu")  # For its limit on threads.
    texts, vocabulary = [*real, samples], samples.vocabulary
    with progress("Counting real and sampled text"):
        # Given twice, every context of the real text recurs.
        graph = grow(TokenText.concatenate([*real, *texts]), order, len(vocabulary), memory)[0]
        evidence = Evidence(graph, texts)
    real_units = sum(text.predicted_tokens for text in real)
    samples_weight = _SAMPLES_PRIOR_WEIGHT * min(real_units / samples.predicted_tokens, 1)
    with seeded(0):
        weigher = Weigher(evidence.width, [1.0] * len(real) + [samples_weight])
    knows_unknown = any(text.counts()[UNKNOWN_ID] for text in real)
    fit_weigher(weigher, evidence, lookups(graph, dev.in_vocabulary(vocabulary), knows_unknown))

    size = len(graph.parent)
    share, taken = np.empty(size), np.empty(size)
    with torch.no_grad():
        for start in range(0, size, _NODES_AT_ONCE):
            nodes = np.arange(start, min(start + _NODES_AT_ONCE, size))
            share[nodes], taken[nodes] = weigher(*evidence.of(nodes))
    del evidence
    share /= np.bincount(graph.parent, share, size).clip(SMALLEST)[graph.parent]
    taken *= share
    interpolate(graph, share, taken)
    return model_of(graph, vocabulary)
