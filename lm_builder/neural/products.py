"""Products with a fixed matrix, exact or in 8-bit integers, for augmentation."""

import platform
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

Product = Callable[[Tensor], Tensor]
"""Maps `[rows, inputs]` to `[rows, outputs]`."""
ProductMaker = Callable[[Tensor, Tensor], Product]
"""Prepares a product from `[outputs, inputs]` weights and a bias."""

_WEIGHT_LEVELS = 127
_INPUT_LEVELS = 63
"""AVX2 adds pairs of products in 16 bits, which inputs of a full byte would overflow."""
_TINY = 1e-12


def exact_product(weights: Tensor, bias: Tensor) -> Product:
    """The product in float32."""
    columns = weights.T.contiguous()
    return lambda inputs: torch.addmm(bias, inputs, columns)


def quick_product(weights: Tensor, bias: Tensor) -> Product:
    """On an x86 CPU, the product in 8-bit integers, good to about 2%. Elsewhere, the exact one."""
    in_integers = weights.is_cpu and _has_integer_products()
    return (_integer_product if in_integers else exact_product)(weights, bias)


@cache
def _has_integer_products() -> bool:
    """The operators are private to torch, so they are used only if they get a trial right."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    weights = torch.linspace(-1, 1, 64).view(4, 16)
    bias = weights.sum(1)
    try:
        found = _integer_product(weights, bias)(weights)
        return torch.allclose(found, exact_product(weights, bias)(weights), atol=0.2)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _integer_product(weights: Tensor, bias: Tensor) -> Product:
    steps = weights.abs().amax(1).clamp_min(_TINY) / _WEIGHT_LEVELS
    rounded = (weights / steps[:, None]).round().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(rounded, None)
    zeros = torch.zeros(len(weights), dtype=torch.int64)

    def product(inputs: Tensor) -> Tensor:
        step = max(inputs.abs().max().item(), _TINY) / _INPUT_LEVELS
        zero = _INPUT_LEVELS + 1
        levels = (inputs / step).add_(zero + 0.5).to(torch.uint8)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, step, zero, packed, steps, zeros, bias, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs

    return product
