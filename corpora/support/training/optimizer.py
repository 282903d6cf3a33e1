"""AdamW and Muon. torch's own Muon needs bfloat16, which most CPUs only emulate."""

import math

import torch
from torch import Tensor, nn

from corpora.support.training.settings import TrainingSettings

_MOMENTUM = 0.9
_SQUARES_MOMENTUM = 0.99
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


class Optimizer:
    """Updates a model in place. `state` holds all that it remembers, as named tensors."""

    def __init__(self, model: nn.Module, settings: TrainingSettings):
        self._settings = settings
        self._parameters = {
            name: weights for name, weights in model.named_parameters() if weights.requires_grad
        }
        tables = {id(part.weight) for part in model.modules() if isinstance(part, nn.Embedding)}
        self.state: dict[str, Tensor] = {}
        for name, weights in self._parameters.items():
            self.state[f"mean.{name}"] = torch.zeros_like(weights)
            hidden = weights.ndim == 2 and min(weights.shape) >= _SMALLEST_HIDDEN_SIDE
            if settings.optimizer == "adamw" or not hidden or id(weights) in tables:
                self.state[f"squares.{name}"] = torch.zeros_like(weights)

    @torch.no_grad()
    def step(self, number: int, total: int) -> None:
        """Apply and clear the gradients, as update `number` of `total`, counted from 1."""
        nn.utils.clip_grad_norm_(self._parameters.values(), self._settings.clip_norm)
        rate = self._rate(number, total)
        for name, weights in self._parameters.items():
            gradient, weights.grad = weights.grad, None
            if gradient is None:
                continue
            if weights.ndim > 1:
                weights.mul_(1 - rate * self._settings.weight_decay)
            mean = self.state[f"mean.{name}"].lerp_(gradient, 1 - _MOMENTUM)
            squares = self.state.get(f"squares.{name}")
            if squares is None:
                update = orthogonalized(gradient.lerp(mean, _MOMENTUM))
                scale = _ADAM_UPDATE_SIZE * math.sqrt(max(weights.shape))
                weights.add_(update, alpha=-rate * scale)
            else:
                squares.lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
                unbias = math.sqrt(1 - _SQUARES_MOMENTUM**number) / (1 - _MOMENTUM**number)
                weights.addcdiv_(mean, squares.sqrt().add_(_EPSILON), value=-rate * unbias)

    def _rate(self, number: int, total: int) -> float:
        warmup = max(1.0, self._settings.warmup * total)
        share = min(number / warmup, (total + 1 - number) / (total + 1 - warmup))
        return self._settings.learning_rate * share
