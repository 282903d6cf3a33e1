"""Batches of examples of like length, so that little of a batch is padding."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

Indices = NDArray[np.int64]
FILLING = -1


def length_batches(
    lengths: Indices, batch_tokens: int, random: np.random.Generator | None = None
) -> list[Indices]:
    """Group example numbers so that each batch, padded, holds at most `batch_tokens`.

    A longer example is a batch of its own. With `random`, both the members and the order of the
    batches are shuffled; their number stays the same.
    """
    order = np.arange(len(lengths)) if random is None else random.permutation(len(lengths))
    order = order[np.argsort(-lengths[order], kind="stable")]
    batches, start = [], 0
    while start < len(order):
        size = max(1, batch_tokens // max(1, int(lengths[order[start]])))
        batches.append(order[start : start + size])
        start += size
    if random is not None:
        random.shuffle(batches)
    return batches


def padded(sequences: Sequence[Sequence[int]], fill: int, device: torch.device) -> torch.Tensor:
    """Sequences as the rows of one tensor, filled up on the right."""
    rows = np.full((len(sequences), max(map(len, sequences))), fill, np.int64)
    for row, sequence in zip(rows, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(rows).to(device)
