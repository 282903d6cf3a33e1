"""The compiled trainer: epochs of recursive splitting over shuffled words."""

import numpy as np

from segmentation.methods.morfessor.baseline import recursive_splitting
from segmentation.methods.morfessor.baseline.cost import MISSING_MORPH_LOG_COUNT, TOTALS, log_table
from segmentation.methods.morfessor.baseline.engine import Engine, WordList
from segmentation.methods.morfessor.baseline.nodes import MAX_ATOMS, NodeTable, compacted, new_table
from segmentation.methods.morfessor.batch import Mask


class CompiledEngine(Engine):
    """Runs on one thread, so a seed gives one result on any number of cores."""

    def __init__(self, words: WordList, seed: int, annotation_weight: float = 1):
        super().__init__(words, seed, annotation_weight)
        batch, part_starts = words.batch, words.part_starts()
        self._random = np.random.default_rng(seed)
        self._atoms = batch.number_atoms()
        self._bounds = np.append(np.flatnonzero(part_starts[batch.atom_starts]), len(self._atoms))
        self._annotated = words.annotated_spans() if words.annotations else []
        part_counts = batch.per_piece(part_starts, words.counts)
        totals = np.zeros(1, TOTALS)
        self._totals = totals[0]
        self._totals["words"] = words.counts.sum()
        self._totals["alphabet"] = self._atoms.max() + 1
        table = new_table(len(part_counts))
        self._model = recursive_splitting.SplittingState(
            table.tags,
            table.nodes,
            totals,
            np.zeros(self._totals["alphabet"], np.int64),
            log_table(int(part_counts @ (np.diff(self._bounds) + 1))),
            *recursive_splitting.scratch(),
        )
        recursive_splitting.add_parts(self._model, self._atoms, self._bounds, part_counts)

    def run_epoch(self) -> float:
        self._totals["corpus_weight"] = self.corpus_weight
        if self._annotated:
            self._choose_annotations()
        order = self._random.permutation(len(self._bounds) - 1)
        starts, ends = self._bounds[order], self._bounds[order + 1]
        stack = np.zeros(MAX_ATOMS + 1, np.int64)
        while True:
            done = recursive_splitting.optimize_parts(self._model, self._atoms, starts, ends, stack)
            if done == len(starts):
                return float(recursive_splitting.total_cost(self._model))
            starts, ends = starts[done:], ends[done:]
            self._make_room(0)

    def morph_count(self) -> int:
        return int(self._totals["morphs"])

    def morph_starts(self) -> Mask:
        by_atom = np.zeros(len(self._atoms), np.bool_)
        recursive_splitting.mark_morphs(self._model, self._atoms, self._bounds, by_atom)
        return self.words.batch.by_character(by_atom)

    def _make_room(self, strings: int) -> None:
        table = NodeTable(self._model.tags, self._model.nodes)
        table, self._totals["filled_slots"] = compacted(table, strings)
        self._model = self._model._replace(tags=table.tags, nodes=table.nodes)

    def _choose_annotations(self) -> None:
        """Count the morphs of each annotated word's likeliest analysis."""
        spans = [span for word in self._annotated for analysis in word for span in analysis]
        starts, ends = np.array(spans).T.copy()
        self._model.nodes["annotated"] = 0
        self._make_room(len(spans))
        nodes, slots = self._model.nodes, np.empty(len(spans), np.int64)
        recursive_splitting.claim_spans(self._model, self._atoms, starts, ends, slots)
        counts = np.where(nodes["split"][slots], 0, nodes["count"][slots])
        costs = np.log(self._totals["tokens"] / np.maximum(counts, 1))
        costs[counts == 0] = -MISSING_MORPH_LOG_COUNT
        cost_of = dict(zip(spans, costs.tolist(), strict=True))
        slot_of = dict(zip(spans, slots.tolist(), strict=True))
        chosen = [
            slot_of[span]
            for word in self._annotated
            for span in min(word, key=lambda analysis: sum(map(cost_of.__getitem__, analysis)))
        ]
        np.add.at(nodes["annotated"], chosen, 1)
        self._totals["annotated_words"] = len(self._annotated)
        self._totals["annotated_tokens"] = len(chosen) + len(self._annotated)
        self._totals["annotation_weight"] = self.annotation_weight
