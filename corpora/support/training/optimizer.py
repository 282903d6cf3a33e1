"""torch's AdamW, and Muon in float32: torch's needs bfloat16, which most CPUs only emulate."""

import math
from itertools import chain
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from corpora.support.training.devices import device_of
from corpora.support.training.replay import Replayed
from corpora.support.training.settings import TrainingSettings

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
_EPSILON = 1e-10
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_ADAM_UPDATE_SIZE = 0.2
"""The typical root mean square of an Adam update. Muon matches it, so one rate serves both."""
_SMALLEST_HIDDEN_SIDE = 32


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with all but its tiniest singular values moved close to one.

    On a CPU the Newton-Schulz iteration runs on the small Gram matrix, so that the long side enters
    only two products. That needs float32, and a GPU is quicker with the plain one in bfloat16.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    matrix = matrix / (matrix.norm() + _EPSILON)
    if matrix.is_cuda:
        matrix = matrix.bfloat16()
        for _ in range(_NEWTON_SCHULZ_STEPS):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, _higher_terms(gram), matrix, beta=_NEWTON_SCHULZ[0])
        return matrix.float()
    gram = matrix @ matrix.T
    transform = factor = _newton_schulz_factor(gram)
    for _ in range(_NEWTON_SCHULZ_STEPS - 1):
        gram = factor @ gram @ factor
        factor = _newton_schulz_factor(gram)
        transform = factor @ transform
    return transform @ matrix


def _higher_terms(gram: Tensor) -> Tensor:
    _, cubic, quintic = _NEWTON_SCHULZ
    return torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)


def _newton_schulz_factor(gram: Tensor) -> Tensor:
    factor = _higher_terms(gram)
    factor.diagonal().add_(_NEWTON_SCHULZ[0])
    return factor


def _is_hidden(weights: Tensor) -> bool:
    return weights.ndim == 2 and min(weights.shape) >= _SMALLEST_HIDDEN_SIDE


class MuonAdamW:
    """Muon for the weight matrices of hidden layers, and AdamW for all other weights.

    Gradients and state stay where they are, for checkpoints and for replaying on a GPU.
    """

    def __init__(self, model: nn.Module, settings: TrainingSettings):
        self._settings, device = settings, device_of(model)
        self._trained = [weights for weights in model.parameters() if weights.requires_grad]
        for weights in self._trained:
            weights.grad = torch.zeros_like(weights)
        tables = {part.weight for part in model.modules() if isinstance(part, nn.Embedding)}
        self._momenta = {
            weights: torch.zeros_like(weights)
            for weights in self._trained
            if settings.optimizer == "muon" and _is_hidden(weights) and weights not in tables
        }
        rest = [weights for weights in self._trained if weights not in self._momenta]
        self._adam_states = {
            weights: (torch.zeros_like(weights), torch.zeros_like(weights), weights.new_zeros(()))
            for weights in rest
        }
        self._adam_groups = [
            (group, decay)
            for decays, decay in ((True, settings.weight_decay), (False, 0.0))
            if (group := [one for one in rest if (one.ndim > 1) == decays])
        ]
        self._apply = Replayed(self._step, device) if device.type == "cuda" else self._step

    def named_state(self) -> dict[str, Tensor]:
        """All that the optimizer remembers."""
        tensors = chain(*self._adam_states.values(), self._momenta.values())
        return {str(number): tensor for number, tensor in enumerate(tensors)}

    def update(self, number: int, total: int) -> None:
        """Apply and clear the gradients, as update `number` of `total`, counted from 1."""
        self._apply(torch.tensor(self._rate(number, total)))

    @torch.no_grad()
    def _step(self, rate: Tensor) -> None:
        nn.utils.clip_grad_norm_(self._trained, self._settings.clip_norm)
        for group, decay in self._adam_groups:
            self._adam_step(group, rate, decay)
        kept = 1 - rate * self._settings.weight_decay
        for weights, momentum in self._momenta.items():
            assert weights.grad is not None
            momentum.lerp_(weights.grad, 1 - _MOMENTUM)
            change = orthogonalized(weights.grad.lerp_(momentum, _MOMENTUM))
            scale = _ADAM_UPDATE_SIZE * math.sqrt(max(weights.shape))
            weights.mul_(kept).addcmul_(change, rate, value=-scale)
            weights.grad.zero_()

    def _adam_step(self, group: list[nn.Parameter], rate: Tensor, decay: float) -> None:
        """By torch's function, since its class imports the compiler, which takes over a second."""
        gradients = [cast(Tensor, weights.grad) for weights in group]
        states = [self._adam_states[weights] for weights in group]
        means, squares, steps = map(list, zip(*states, strict=True))
        adamw(
            [*group], gradients, means, squares, [], steps,
            fused=True, capturable=rate.is_cuda, amsgrad=False, maximize=False,
            beta1=_MOMENTUM, beta2=_SQUARES_MOMENTUM, lr=rate, weight_decay=decay, eps=_EPSILON,
        )  # fmt: skip
        for gradient in gradients:
            gradient.zero_()

    def _rate(self, number: int, total: int) -> float:
        warmup = max(1.0, self._settings.warmup * total)
        share = min(number / warmup, (total + 1 - number) / (total + 1 - warmup))
        return self._settings.learning_rate * share
