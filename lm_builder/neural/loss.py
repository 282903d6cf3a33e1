"""The training loss. On a CPU the logits of a whole batch are never held in memory."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from corpora.reserved import SENTENCE_END_ID
from corpora.support.training.batches import FILLING
from lm_builder.neural.network import Network

SMOOTHING = 3e-4
"""The share of each target that is spread over all units, so that unseen ones stay possible."""

_CACHED_LOGITS = 1 << 20


def rows_at_once(units: int, device: torch.device) -> int:
    """How many positions to turn into logits together: on a CPU, what its cache holds."""
    return max(64, _CACHED_LOGITS // units) * (1 if device.type == "cpu" else 64)


def summed_loss(network: Network, features: Tensor, targets: Tensor) -> Tensor:
    """The smoothed cross-entropy of `[positions, embedding]` features, summed but for filling."""
    weights, bias = network.embedding.weight, network.output_bias()
    if not features.is_cpu:
        logits = functional.linear(features, weights, bias).float()
        return functional.cross_entropy(
            logits, targets, ignore_index=FILLING, reduction="sum", label_smoothing=SMOOTHING
        )
    real = (targets != FILLING).nonzero().flatten()
    features, targets = features.index_select(0, real), targets[real]
    normalizers = _LogNormalizerSum.apply(features.float(), weights, bias)  # type: ignore[no-untyped-call]
    wanted = (features * network.embedding(targets)).sum() + bias.index_select(0, targets).sum()
    average = (features.sum(0) * weights.mean(0)).sum() + len(targets) * network.bias.mean()
    loss: Tensor = normalizers - (1 - SMOOTHING) * wanted - SMOOTHING * average
    return loss


class _LogNormalizerSum(torch.autograd.Function):
    """The sum of the softmax's log denominators. Each block's gradient is taken while it is hot."""

    @staticmethod
    def forward(context: Any, features: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        total = features.new_zeros(())
        by_features, by_weights, by_bias = map(torch.zeros_like, (features, weights, bias))
        if torch.is_autocast_enabled("cpu"):  # Once, where autocast would round for each block.
            features, weights = features.bfloat16(), weights.bfloat16()
        columns = weights.T.contiguous()
        rows = rows_at_once(len(weights), features.device)
        for block, by_block in zip(features.split(rows), by_features.split(rows), strict=True):
            logits = torch.addmm(bias, block, columns)
            probabilities = logits.softmax(-1)
            # Any unit's logit and probability give the denominator away.
            total += (logits[:, SENTENCE_END_ID] - probabilities[:, SENTENCE_END_ID].log()).sum()
            by_block.copy_(probabilities @ weights)
            by_weights += probabilities.T @ block
            by_bias += probabilities.sum(0)
        context.save_for_backward(by_features, by_weights, by_bias)
        return total

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, ...]:
        return tuple(outer * gradient for gradient in context.saved_tensors)
