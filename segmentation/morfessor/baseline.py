"""Training Morfessor Baseline: epochs of recursive splitting over shuffled words."""

import numpy as np

from segmentation.morfessor import splitting
from segmentation.morfessor.batch import Counts, Mask, WordBatch
from segmentation.morfessor.cost import TOTALS, log_factorial, log_table, n_log_n
from segmentation.morfessor.nodes import MAX_ATOMS, NodeTable, compacted, new_table


class Baseline:
    """A model in training. Words start whole, but for `forced_starts`."""

    def __init__(self, batch: WordBatch, counts: Counts, forced_starts: Mask, seed: int):
        self._batch = batch
        self._random = np.random.default_rng(seed)
        self._atoms = batch.number_atoms()
        part_starts = bounded_parts(batch, forced_starts)
        self._bounds = np.append(np.flatnonzero(part_starts[batch.atom_starts]), len(self._atoms))
        part_counts = batch.per_piece(part_starts, counts)
        totals = np.zeros(1, TOTALS)
        totals["words"], totals["alphabet"] = counts.sum(), self._atoms.max() + 1
        self._model = splitting.Model(
            *new_table(len(part_counts)),
            totals,
            np.zeros(totals["alphabet"][0], np.int64),
            log_table(int(part_counts @ (np.diff(self._bounds) + 1))),
            *splitting.scratch(),
        )
        self.totals = totals[0]
        self.totals["corpus_weight"] = 1
        splitting.add_parts(self._model, self._atoms, self._bounds, part_counts)

    def cost(self) -> float:
        model, totals = self._model, self.totals
        fixed = totals["corpus_weight"] * n_log_n(model.logs, totals["words"])
        fixed += log_factorial(model.logs, totals["alphabet"])
        return float(splitting.variable_cost(model) - fixed)

    def run_epoch(self) -> None:
        """Visit each word once."""
        order = self._random.permutation(len(self._bounds) - 1)
        starts, ends = self._bounds[order], self._bounds[order + 1]
        stack = np.zeros(MAX_ATOMS + 1, np.int64)
        while True:
            done = splitting.optimize_parts(self._model, self._atoms, starts, ends, stack)
            if done == len(starts):
                return
            starts, ends = starts[done:], ends[done:]
            table, self.totals["filled_slots"] = compacted(NodeTable(*self._model[:2]))
            self._model = self._model._replace(tags=table.tags, nodes=table.nodes)

    def morph_starts(self) -> Mask:
        """The present segmentation of the batch."""
        by_atom = np.zeros(len(self._atoms), np.bool_)
        splitting.mark_morphs(self._model, self._atoms, self._bounds, by_atom)
        starts = self._batch.atom_starts.copy()
        starts[self._batch.atom_starts] = by_atom
        return starts


def bounded_parts(batch: WordBatch, starts: Mask) -> Mask:
    """Cut further any part of more than `MAX_ATOMS` atoms."""
    atoms = np.flatnonzero(batch.atom_starts)
    bounds = np.append(np.flatnonzero(starts[atoms]), len(atoms))
    starts = starts.copy()
    for part in np.flatnonzero(np.diff(bounds) > MAX_ATOMS):
        starts[atoms[bounds[part] : bounds[part + 1] : MAX_ATOMS]] = True
    return starts
