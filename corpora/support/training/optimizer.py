"""torch's AdamW, and Muon in float32: torch's needs bfloat16, which most CPUs only emulate."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from corpora.support.training.settings import TrainingSettings

_MOMENTUM = 0.9
_BETAS = (_MOMENTUM, 0.99)
_EPSILON = 1e-10
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_ADAM_UPDATE_SIZE = 0.2
"""The typical root mean square of an Adam update. Muon matches it, so one rate serves both."""
_SMALLEST_HIDDEN_SIDE = 32


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with all but its tiniest singular values moved close to one.

    The Newton-Schulz iteration runs on the small Gram matrix, so that the long side enters only
    two products.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    matrix = matrix / (matrix.norm() + _EPSILON)
    gram = matrix @ matrix.T
    transform = factor = _newton_schulz_factor(gram)
    for _ in range(_NEWTON_SCHULZ_STEPS - 1):
        gram = factor @ gram @ factor
        factor = _newton_schulz_factor(gram)
        transform = factor @ transform
    return transform @ matrix


def _newton_schulz_factor(gram: Tensor) -> Tensor:
    linear, cubic, quintic = _NEWTON_SCHULZ
    factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
    factor.diagonal().add_(linear)
    return factor


class MuonAdamW(torch.optim.AdamW):
    """Muon for the weight matrices of hidden layers, and AdamW for all other weights."""

    def __init__(self, model: nn.Module, settings: TrainingSettings):
        trained = [weights for weights in model.parameters() if weights.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [weights for weights in trained if weights.ndim > 1]},
            {"params": [weights for weights in trained if weights.ndim <= 1], "weight_decay": 0},
        ]
        super().__init__(groups, 0, _BETAS, _EPSILON, settings.weight_decay, fused=True)
        self._settings, self._trained = settings, trained
        tables = {part.weight for part in model.modules() if isinstance(part, nn.Embedding)}
        for weights in trained:
            hidden = weights.ndim == 2 and min(weights.shape) >= _SMALLEST_HIDDEN_SIDE
            if settings.optimizer == "muon" and hidden and weights not in tables:
                self.state[weights]["muon"] = torch.zeros_like(weights)
            else:
                weights.grad = torch.zeros_like(weights)
        # A checkpoint is restored in place, and AdamW makes its state only in its first step.
        self.step()
        self.zero_grad()
        for tensor in self.named_state().values():
            tensor.zero_()

    def named_state(self) -> dict[str, Tensor]:
        """All that the optimizer remembers."""
        states = self.state_dict()["state"].items()
        return {f"{number}.{key}": state[key] for number, state in states for key in state}

    @torch.no_grad()
    def update(self, number: int, total: int) -> None:
        """Apply and clear the gradients, as update `number` of `total`, counted from 1."""
        nn.utils.clip_grad_norm_(self._trained, self._settings.clip_norm)
        rate = self._rate(number, total)
        for weights, state in self.state.items():
            if "muon" in state and weights.grad is not None:
                mean = state["muon"].lerp_(weights.grad, 1 - _MOMENTUM)
                change = orthogonalized(weights.grad.lerp(mean, _MOMENTUM))
                scale = _ADAM_UPDATE_SIZE * math.sqrt(max(weights.shape))
                weights.mul_(1 - rate * self._settings.weight_decay)
                weights.add_(change, alpha=-rate * scale)
                weights.grad = None  # So AdamW passes over it.
        for group in self.param_groups:
            group["lr"] = rate
        self.step()
        self.zero_grad()

    def _rate(self, number: int, total: int) -> float:
        warmup = max(1.0, self._settings.warmup * total)
        share = min(number / warmup, (total + 1 - number) / (total + 1 - warmup))
        return self._settings.learning_rate * share
