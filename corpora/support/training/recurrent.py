"""An LSTM whose numbers on a GPU are those of a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.backends import cudnn
from torch.nn.utils.rnn import PackedSequence


class Float32Lstm(nn.LSTM):
    """Under autocast cuDNN would run in float16, whatever type is asked for, and could overflow.

    It also rounds the factors of float32 products to TF32, which only training may do.
    """

    def forward(self, inputs: Tensor | PackedSequence, state: Any = None) -> Any:
        if not self.weight_ih_l0.is_cuda:
            return super().forward(inputs, state)
        state = state and tuple(part.float() for part in state)
        exact = cudnn.flags(
            cudnn.enabled, cudnn.benchmark, None, cudnn.deterministic, allow_tf32=self.training
        )
        with torch.autocast("cuda", enabled=False), exact:
            return super().forward(inputs.float(), state)
