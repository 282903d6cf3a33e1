"""Whisper's matrix products and attention, in the forms that a CPU runs fastest."""

import platform

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpora.support.training.devices import cpu_has_bfloat16

_QUERIES_AT_ONCE = 250
"""Their scores for one head fit into a core's own cache."""


def fastest_number_type(device: torch.device) -> torch.dtype:
    """Sixteen bits where the hardware computes in them."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if cpu_has_bfloat16() else torch.float32


def pack_linear_layers(network: nn.Module) -> None:
    """On x86, lay each weight out for oneDNN once. With few rows, that is several times faster."""
    if not (torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")):
        return
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.weight.is_cpu:
                setattr(parent, name, _PackedLinear(child))


class _PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear):
        super().__init__()
        self._weight, self._bias = (
            torch.ops.mkldnn._reorder_linear_weight(linear.weight),
            linear.bias,
        )

    def forward(self, rows: Tensor) -> Tensor:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows, self._weight, self._bias, "none", [], ""
        )
        return product


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Attention over (windows, heads, places, width). The fused kernel is slow in CPU bfloat16."""
    if mask is not None or not (queries.is_cpu and queries.dtype == torch.bfloat16):
        return functional.scaled_dot_product_attention(queries, keys, values, mask)
    queries = queries * queries.shape[3] ** -0.5
    if queries.shape[2] <= _QUERIES_AT_ONCE:
        return torch.matmul((queries @ keys.mT).softmax(-1), values)
    found: Tensor = queries.new_empty(queries.shape)
    for head in zip(*(part.flatten(0, 1) for part in (queries, keys, values, found)), strict=True):
        asked, head_keys, head_values, answers = (part.contiguous() for part in head)
        for some, out in zip(
            asked.split(_QUERIES_AT_ONCE), answers.split(_QUERIES_AT_ONCE), strict=True
        ):
            torch.mm((some @ head_keys.T).softmax(-1), head_values, out=out)
    return found
