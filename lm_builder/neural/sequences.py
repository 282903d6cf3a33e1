"""Sentences as the inputs and targets of a network."""

from dataclasses import dataclass

import numpy as np

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.training.batches import FILLING, Indices
from corpora.tokens import Ids, Offsets, TokenText


@dataclass(frozen=True)
class Sequences:
    """One position for each token and `</s>`. Sequence `i` has `lengths[i]`, from `starts[i]`."""

    inputs: Ids
    targets: Ids
    starts: Offsets
    lengths: Offsets

    @classmethod
    def of(cls, text: TokenText) -> "Sequences":
        """One sequence for each sentence."""
        return cls(
            np.insert(text.ids, text.offsets[:-1], SENTENCE_START_ID),
            np.insert(text.ids, text.offsets[1:], SENTENCE_END_ID),
            text.offsets[:-1] + np.arange(len(text)),
            text.lengths + 1,
        )

    def split(self, longest: int) -> "Sequences":
        """The same positions, with longer sequences in several pieces."""
        pieces = -(-self.lengths // longest)
        place = np.arange(pieces.sum()) - np.repeat(pieces.cumsum() - pieces, pieces)
        starts = np.repeat(self.starts, pieces) + place * longest
        return Sequences(
            self.inputs, self.targets, starts, np.diff(starts, append=len(self.inputs))
        )

    def positions(self, batch: Indices) -> Indices:
        """The positions of these sequences as rows, filled up on the right with `FILLING`."""
        times = np.arange(self.lengths[batch].max())
        return np.where(
            times < self.lengths[batch, None], self.starts[batch, None] + times, FILLING
        )

    def at(self, positions: Indices) -> Indices:
        """The inputs and the targets at these positions, stacked, with the same filling."""
        stacked = np.stack([self.inputs[positions], self.targets[positions]], dtype=np.int64)
        return np.where(positions == FILLING, FILLING, stacked)
