"""The next tokens that the language model is asked about."""

from collections.abc import Sequence
from math import inf

import torch
from torch import Tensor

from lm_builder.recognition.fusion.beam import Options

CANDIDATES = 24


def candidates(scores: Tensor, count: int, hot_tokens: Sequence[int]) -> list[Options]:
    """For each row, the best tokens; and then the best parts of hotwords, which are often rare."""
    best, tokens = scores.topk(min(count, scores.shape[1]))
    if hot_tokens:
        hot = tokens.new_tensor(hot_tokens)
        others = scores.scatter(1, tokens, -inf)[:, hot].topk(min(count, len(hot)))
        tokens = torch.cat([tokens, hot[others.indices]], 1)
        best = scores.gather(1, tokens)
    return [
        dict(zip(*row, strict=True)) for row in zip(tokens.tolist(), best.tolist(), strict=True)
    ]
