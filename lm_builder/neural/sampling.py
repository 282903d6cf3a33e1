"""Drawing many sentences at once from a network, each step on top of the cached state."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.progress import progress
from corpora.support.training.devices import device_of, torch_seed
from corpora.tokens import Ids, Offsets, offsets_of
from lm_builder.models.language_model import MAX_SAMPLED_UNITS
from lm_builder.neural.loss import rows_at_once
from lm_builder.neural.network import IMPOSSIBLE, Network, State
from lm_builder.neural.products import ProductMaker, exact_product

_GROUP = 64
"""A draw picks a group of this many units and then one of them, so no long sum is accumulated."""
_GPU_BATCH_FACTOR = 8


@torch.no_grad()
def sample_from_network(
    network: Network, sentences: int, seed: int, product: ProductMaker = exact_product
) -> tuple[Ids, Offsets]:
    """The ids and offsets of sentences drawn from the network's distribution."""
    sampler = _Sampler(network, seed, product)
    together = network.sampled_together * (1 if network.bias.is_cpu else _GPU_BATCH_FACTOR)
    ids, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    with progress("Sampling", sentences) as bar:
        for done in range(0, sentences, together):
            batch_ids, batch_lengths = sampler.sentences(min(together, sentences - done))
            ids.append(batch_ids)
            lengths.append(batch_lengths)
            bar.advance(len(batch_lengths))
    return np.concatenate(ids), offsets_of(np.concatenate(lengths))


class _Sampler:
    def __init__(self, network: Network, seed: int, product: ProductMaker):
        self._device = device_of(network)
        self._random = torch.Generator(self._device).manual_seed(torch_seed(seed))
        self._read = network.reader(product)
        self._rows = rows_at_once(len(network.bias), self._device)
        filling = -len(network.bias) % _GROUP
        self._logits = product(
            functional.pad(network.embedding.weight, (0, 0, 0, filling)),
            functional.pad(network.output_bias(), (0, filling), value=IMPOSSIBLE),
        )

    def sentences(self, number: int) -> tuple[Ids, Offsets]:
        """The ids and lengths of sentences that grow in step. Each leaves the batch as it ends."""
        growing = torch.arange(number, device=self._device)
        units = torch.full_like(growing, SENTENCE_START_ID)
        state: State | None = None
        drawn: list[Tensor] = []
        owners = []
        while len(growing) and len(drawn) < MAX_SAMPLED_UNITS:
            units, state = self._step(units, state)
            going_on = (units != SENTENCE_END_ID).nonzero().flatten()
            growing, units = growing[going_on], units[going_on]
            state = tuple(part.index_select(0, going_on) for part in state)
            drawn.append(units)
            owners.append(growing)
        owner = torch.cat(owners).cpu().numpy()
        ids = torch.cat(drawn).cpu().numpy().astype(np.int32)
        return ids[np.argsort(owner, kind="stable")], np.bincount(owner, minlength=number)

    def _step(self, units: Tensor, state: State | None) -> tuple[Tensor, State]:
        following, states = [], []
        for start in range(0, len(units), self._rows):
            rows = slice(start, start + self._rows)
            features, after = self._read(units[rows], state and tuple(part[rows] for part in state))
            groups = self._logits(features).softmax(-1).unflatten(1, (-1, _GROUP))
            group = self._pick(groups.sum(-1))
            members = groups[torch.arange(len(group), device=self._device), group]
            following.append(group * _GROUP + self._pick(members))
            states.append(after)
        return torch.cat(following), tuple(map(torch.cat, zip(*states, strict=True)))

    def _pick(self, weights: Tensor) -> Tensor:
        """A column of each row, in proportion to its weight; never one that has none."""
        cumulative = weights.cumsum(-1)
        shares = 1 - torch.rand((len(weights), 1), generator=self._random, device=self._device)
        return torch.searchsorted(cumulative, shares * cumulative[:, -1:]).flatten()
