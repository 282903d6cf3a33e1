"""The compiled trainer: recursive splitting in batches of strings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from corpora.support.cores.parallel import worker_count
from corpora.tokens import Mask, Offsets
from segmentation.methods.morfessor.baseline import proposals, splitting
from segmentation.methods.morfessor.baseline.cost import MISSING_MORPH_LOG_COUNT, TOTALS, log_table
from segmentation.methods.morfessor.baseline.engine import CountedWords, Engine
from segmentation.methods.morfessor.baseline.nodes import MAX_ATOMS, Numbers, compacted, new_table
from segmentation.methods.morfessor.pieces import Counts

_BATCHES = 32
_LEAST_NODES_A_THREAD = 512
"""Fewer are done before another thread has woken."""


class CompiledEngine(Engine):
    """An epoch visits the shuffled words and then all their halves, a batch at a time.

    The halves of a string whose split has changed are visited in the very next batch as well.
    The splits of a batch are all chosen in the model as it stood before the batch. So threads can
    share that work, and a seed gives one result on any number of them.
    """

    def __init__(self, words: CountedWords, seed: int, annotation_weight: float = 1):
        super().__init__(words, seed, annotation_weight)
        batch, part_starts = words.batch, words.part_starts()
        atoms = batch.number_atoms()
        bounds = np.append(np.flatnonzero(part_starts[batch.atom_starts]), len(atoms))
        counts, sizes = batch.per_piece(part_starts, words.counts), np.diff(bounds)
        self._annotated = words.annotated_spans() if words.annotations else []
        totals = np.zeros(1, TOTALS)
        self._totals = totals[0]
        self._totals["words"] = words.counts.sum()
        self._totals["alphabet"] = alphabet = atoms.max() + 1
        self._model = splitting.Model(
            new_table(len(counts) * 4 // 3),
            totals,
            atoms,
            np.zeros(alphabet, np.int64),
            np.zeros(alphabet),
            log_table(int(counts @ (sizes + 1))),
            np.zeros(MAX_ATOMS + 1, np.uint32),
        )
        order = np.random.default_rng(seed).permutation(len(counts))
        self._part_starts = bounds[order]
        self._part_nodes = self._add_spans(self._part_starts, sizes[order], counts[order])
        self._batch_size = max(1, len(counts) // _BATCHES)
        self._notes = [proposals.new_notes() for _ in range(worker_count())]

    def run_epoch(self) -> float:
        self._totals["corpus_weight"] = self.corpus_weight
        if self._annotated:
            self._choose_annotations()
        waiting = np.flatnonzero(self._model.table.nodes["count"][: self._filled()]).astype("u4")
        halves = waiting[:0]
        with ThreadPoolExecutor(len(self._notes)) as pool:
            while len(halves) or len(waiting):
                taken = max(self._batch_size - len(halves), 0)
                batch, waiting = np.append(halves, waiting[:taken]), waiting[taken:]
                batch, waiting = self._make_room(2 * len(batch), batch, waiting)
                splits, halves = self._propose(pool, batch), np.empty(2 * len(batch), np.uint32)
                halves = halves[: splitting.resplit_all(self._model, batch, splits, halves)]
        return float(splitting.total_cost(self._model))

    def morph_count(self) -> int:
        return int(self._totals["morphs"])

    def morph_starts(self) -> Mask:
        by_atom, morphs = np.zeros(len(self._model.atoms), np.bool_), np.zeros(MAX_ATOMS, np.uint32)
        splitting.mark_morphs(self._model, self._part_nodes, self._part_starts, morphs, by_atom)
        return self.words.batch.by_character(by_atom)

    def _propose(self, pool: ThreadPoolExecutor, batch: Numbers) -> splitting.Splits:
        splitting.set_prices(self._model)
        splits, tickets = np.empty(len(batch), np.int8), np.zeros(1, np.int64)
        others = [
            pool.submit(proposals.propose, self._model, notes, batch, splits, tickets)
            for notes in self._notes[1 : len(batch) // _LEAST_NODES_A_THREAD]
        ]
        proposals.propose(self._model, self._notes[0], batch, splits, tickets)
        # On a busy machine, a thread that has not begun by now is not waited for.
        for other in others:
            if not other.cancel():
                other.result()
        return splits

    def _filled(self) -> int:
        return int(self._model.table.filled[0])

    def _make_room(self, strings: int, *held: Numbers) -> Sequence[Numbers]:
        """This may renumber the nodes, so it gives the `held` numbers anew."""
        if self._filled() + strings <= len(self._model.table.nodes):
            return held
        table, numbers = compacted(self._model.table, strings)
        self._model, self._part_nodes = self._model._replace(table=table), numbers[self._part_nodes]
        return [numbers[each] for each in held]

    def _add_spans(self, starts: Offsets, sizes: Offsets, counts: Counts) -> Numbers:
        numbers = np.empty(len(starts), np.uint32)
        splitting.add_spans(self._model, starts, sizes, counts, numbers)
        return numbers

    def _choose_annotations(self) -> None:
        """Count the morphs of each annotated word's likeliest analysis."""
        spans = [span for word in self._annotated for analysis in word for span in analysis]
        starts, ends = np.array(spans).T.copy()
        self._model.table.annotated[:] = 0
        self._make_room(len(spans))
        numbers = self._add_spans(starts, ends - starts, np.zeros_like(starts))
        nodes = self._model.table.nodes[numbers]
        counts = np.where(nodes["left"], 0, nodes["count"])
        costs = np.log(self._totals["tokens"] / np.maximum(counts, 1))
        costs[counts == 0] = -MISSING_MORPH_LOG_COUNT
        cost_of = dict(zip(spans, costs.tolist(), strict=True))
        number_of = dict(zip(spans, numbers.tolist(), strict=True))
        chosen = [
            number_of[span]
            for word in self._annotated
            for span in min(word, key=lambda analysis: sum(map(cost_of.__getitem__, analysis)))
        ]
        np.add.at(self._model.table.annotated, chosen, 1)
        self._totals["annotated_words"] = len(self._annotated)
        self._totals["annotated_tokens"] = len(chosen) + len(self._annotated)
        self._totals["annotation_weight"] = self.annotation_weight
