"""Beam search over a batch of sources."""

from itertools import count

import torch
from torch import Tensor

from segmentation.networks.edits import COPY, FIRST_INSERTION, SKIP, STOP
from segmentation.networks.network import EditNetwork, State, Steps


def beam_search(
    network: EditNetwork, ids: Tensor, beam: int, margin: float, spare_insertions: int
) -> tuple[Tensor, Tensor]:
    """The actions `[source, beam, step]` and log probabilities `[source, beam]`, best first.

    A hypothesis that falls `margin` behind the best is dropped, and its place scores -inf. Each
    may insert `spare_insertions` symbols more than its source holds, so the search always ends.
    """
    encoded = network.encode(ids)
    sources = torch.arange(len(ids), device=ids.device)
    source_of = sources.repeat_interleave(beam)
    lengths = encoded.lengths[source_of]
    scores = torch.full((len(ids), beam), -torch.inf, device=ids.device)
    scores[:, 0] = 0
    positions = torch.zeros_like(source_of)
    history = torch.full_like(source_of, STOP)[:, None]
    # Only running hypotheses have a state and pass through the network, since most places are
    # empty or finished.
    live = sources * beam
    state: State = ()
    actions = network.actions.num_embeddings
    for step in count():
        steps = Steps(source_of[live], positions[live, None], history[live, -1:])
        next_scores, state = network.decode(encoded, steps, state)
        exhausted = (step - positions >= lengths + spare_insertions)[live]
        next_scores[exhausted, 0, FIRST_INSERTION:] = -torch.inf
        candidates = scores.new_full((len(source_of), actions), -torch.inf)
        candidates[:, STOP] = 0
        candidates[live] = next_scores[:, 0]
        scores, chosen = (candidates + scores.view(-1, 1)).view(len(ids), -1).topk(beam)
        scores = scores.masked_fill(scores < scores[:, :1] - margin, -torch.inf)
        parents = (sources[:, None] * beam + chosen // actions).flatten()
        action = (chosen % actions).flatten()
        positions = positions[parents] + ((action == COPY) | (action == SKIP))
        history = torch.cat([history[parents], action[:, None]], 1)
        running = ((action != STOP) & scores.flatten().isfinite()).nonzero()[:, 0]
        if not len(running):
            break
        rows = torch.searchsorted(live, parents[running])
        live, state = running, tuple(part.index_select(0, rows) for part in state)
    return history[:, 1:].view(len(ids), beam, -1), scores
