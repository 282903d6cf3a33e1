"""The weights of a linear mixture, from what each part gives to held-out tokens."""

import numpy as np

from corpora.tokens import Floats

_MAX_STEPS = 500
_SETTLED = 1e-6


def mixture_weights(log10_probabilities: Floats) -> Floats:
    """Fit one weight a row by expectation-maximisation. There is one column a token.

    A part that cannot give a token has `-inf` there, and a token that none can give is left out.
    Each part is credited with one extra token, so no weight is 0.
    """
    best = log10_probabilities.max(axis=0)
    given = best > -np.inf
    probabilities = 10.0 ** (log10_probabilities[:, given] - best[given])
    weights = np.full(len(probabilities), 1 / len(probabilities))
    for _ in range(_MAX_STEPS):
        credit = 1 + weights * (probabilities @ (1 / (weights @ probabilities)))
        previous, weights = weights, credit / credit.sum()
        if np.abs(weights - previous).max() < _SETTLED:
            break
    return weights
