"""A small network that says how far the counts of an n-gram are to be trusted."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_HIDDEN = 32
_LARGEST_EFFECT = 8.0
"""Bounds each output, so that no n-gram unlike those of dev gets all or nothing."""
_LEAST_SPREAD = 0.3


class Weigher(nn.Module):
    """Unfitted, it adds up the counts by their prior weights and discounts the sum by about 1."""

    def __init__(self, features: int, prior_weights: Sequence[float]):
        super().__init__()
        self.prior_weights = torch.tensor(prior_weights)
        self._mean, self._spread = torch.zeros(features), torch.ones(features)
        self.hidden = nn.Linear(features, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, len(prior_weights) + 1)
        self.direct = nn.Linear(features, len(prior_weights) + 1, bias=False)
        for weights in (*self.output.parameters(), self.direct.weight):
            nn.init.zeros_(weights)

    def standardize(self, features: Tensor) -> None:
        """Take the centre and the scale of each feature from these."""
        self._mean, self._spread = features.mean(0), features.std(0).clamp_min(_LEAST_SPREAD)

    def forward(self, features: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        """Each n-gram's weighted count, and the share of it that goes to the shorter context."""
        # Scaling the weights spares a pass over the far larger features.
        weights = torch.cat([self.hidden.weight, self.direct.weight]) / self._spread
        bias = torch.cat([self.hidden.bias, self.output.bias]) - weights @ self._mean
        hidden, direct = torch.addmm(bias, features, weights.T).split(
            [_HIDDEN, self.direct.out_features], 1
        )
        effects = torch.addmm(direct, hidden.relu(), self.output.weight.T)
        factors = effects.clamp(-_LARGEST_EFFECT, _LARGEST_EFFECT).exp()
        weighted = counts * self.prior_weights
        discount = factors[:, -1] / (factors[:, -1] + weighted.sum(1))
        return (weighted * factors[:, :-1]).sum(1), discount
