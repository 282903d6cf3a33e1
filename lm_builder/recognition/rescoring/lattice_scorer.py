"""Giving lattices a model's costs: exactly with n-grams, and within a beam with a network."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from math import inf

import numpy as np

from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Floats
from lm_builder.models.model import Model
from lm_builder.recognition.rescoring.expansion import Guide, expand
from lm_builder.recognition.rescoring.lm_costs import Entries, LmCosts, check_known
from lm_builder.recognition.rescoring.scored_lattice import ScoredLattice, lm_scale
from lm_builder.recognition.rescoring.spelling import Spelling, WordCollector, is_unspoken
from lm_builder.recognition.rescoring.steppers import stepper_of
from lm_builder.recognition.transcripts.lattices.lattice import END, Lattice, Lattices
from lm_builder.recognition.transcripts.lattices.paths import costs_to_end
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import Marking
from segmentation.units.telling import check_marks, describe_marking, infer_marking

_BATCH_ARCS = 50_000


@dataclass(frozen=True)
class Pruning:
    """How a neural model's search is limited. N-gram models need none of it."""

    beam: float = 6.0
    """Paths that are expected to end this many nats of LM cost behind the best are dropped."""
    width: int = 48
    """The most arcs that are followed at one depth of one lattice."""
    history: int = 8
    """Paths that meet in a state, and agree in this many last units, are merged."""

    def __post_init__(self) -> None:
        if not (self.beam > 0 and self.width >= 1 and 0 <= self.history <= 1000):
            raise InputError(
                f"give a beam above 0, a width of 1 or more and a history of 0 to 1000, not {self}"
            )


class LatticeScorer:
    """Scores one set of lattices with one model."""

    def __init__(self, model: Model, read: Lattices, marking: Marking | None, pruning: Pruning):
        self._model, self._pruning = model, pruning
        self._stepper = stepper_of(model.language_model)
        self.exact = self._stepper.exact
        """Whether every path is kept with its true cost, whatever the weights."""
        self._marking = _marking_of(read, marking)
        self._spelling = Spelling(read.symbols, self._marking)
        self._entries = _entries_of(model, read, self._marking)

    def score(
        self, lattices: Iterable[Lattice], weights: Mapping[str, Weights]
    ) -> Iterator[ScoredLattice]:
        """The lattices in order. Each one's weights decide what a neural model prunes."""
        for batch in _batches(lattices):
            scored, entries = self._spelled(batch), self._entries
            if entries is None:
                scored, entries = self._rejoined(scored)
            self._stepper.clear()
            if self.exact:
                yield from self._expanded(scored, entries, 0, None)
                continue
            # With one history a state, a first sweep learns what each arc will roughly cost.
            beam, width, history = astuple(self._pruning)
            chosen = [(weights[lattice.name], lm_scale(weights[lattice.name])) for lattice in batch]
            guides = [
                _guide(lattice, own, lattice.terms[:, 3], inf, width)
                for lattice, (own, _) in zip(scored, chosen, strict=True)
            ]
            scored = self._expanded(scored, entries, 0, guides)
            guides = [
                _guide(lattice, own, lattice.lm_costs, beam * scale, width)
                for lattice, (own, scale) in zip(scored, chosen, strict=True)
            ]
            yield from self._expanded(scored, entries, history, guides)

    def _spelled(self, batch: Sequence[Lattice]) -> list[ScoredLattice]:
        """The lattices with no costs yet, and with the first arc of each word known."""
        spelled = []
        for lattice in batch:
            labels = lattice.arcs.labels
            arcs, tokens = np.arange(len(labels)), 2 * labels + self._spelling.spoken[labels]
            columns = (arcs, tokens, 2 * labels + (labels == END), np.zeros(len(arcs)))
            spelled.append(ScoredLattice(lattice, self._spelling, lattice.topology, *columns))
        if not self._marking:
            return spelled
        labels_of = [lattice.arcs.labels for lattice in batch]
        split = expand([lattice.topology for lattice in batch], labels_of, self._spelling)
        return [
            replace(lattice, tokens=(lattice.tokens & ~1) + lattice.lm_costs.astype(np.int64))
            for lattice in map(ScoredLattice.expanded, spelled, split)
        ]

    def _rejoined(self, batch: list[ScoredLattice]) -> tuple[list[ScoredLattice], Entries]:
        """The model reads each word whole, on the arc after its last unit."""
        collector, tokens = WordCollector(self._spelling), [lattice.tokens for lattice in batch]
        split = expand([lattice.topology for lattice in batch], tokens, collector)
        used = np.unique(np.concatenate([lattice.values for lattice in split]))
        words = [collector.texts[int(number)].decode(errors="replace") for number in used]
        rejoined = [
            replace(
                lattice, lm_labels=2 * used.searchsorted(lattice.lm_costs) + lattice.lm_labels % 2
            )
            for lattice in map(ScoredLattice.expanded, batch, split)
        ]
        return rejoined, Entries.of_words(self._model, words)

    def _expanded(
        self, batch: list[ScoredLattice], entries: Entries, history: int, guides: list[Guide] | None
    ) -> list[ScoredLattice]:
        topologies, labels = [one.topology for one in batch], [one.lm_labels for one in batch]
        expanded = expand(topologies, labels, LmCosts(self._stepper, entries, history), guides)
        return list(map(ScoredLattice.expanded, batch, expanded))


def _guide(
    lattice: ScoredLattice, weights: Weights, guessed_lm_costs: Floats, beam: float, width: int
) -> Guide:
    costs = lattice.costs(replace(weights, lm_weight=0))
    expected = costs + weights.lm_weight * guessed_lm_costs
    expected += costs_to_end(lattice.topology, expected)[lattice.topology.targets]
    return Guide(costs, weights.lm_weight, expected, beam, width)


def _batches(lattices: Iterable[Lattice]) -> Iterator[list[Lattice]]:
    batch: list[Lattice] = []
    arcs = 0
    for lattice in lattices:
        batch.append(lattice)
        arcs += len(lattice.arcs.labels)
        if arcs >= _BATCH_ARCS:
            yield batch
            batch, arcs = [], 0
    if batch:
        yield batch


def _marking_of(read: Lattices, given: Marking | None) -> Marking | None:
    symbols = [symbol for symbol in read.numbers or read.symbols if not is_unspoken(symbol)]
    shown = infer_marking(symbols)
    if given is None:
        log.info(f"Going by their symbols, the lattices have {describe_marking(shown)}.")
    # These two markings mark where words part, so plain words would run together in them.
    marking = shown if given is None or given.style in ("tag", "sentencepiece") else given
    check_marks(symbols, marking, str(read.origin))
    return marking


def _entries_of(model: Model, read: Lattices, marking: Marking | None) -> Entries | None:
    """Symbols that are the model's own units stay as they are. `None`: rejoin them first."""
    if not model.tokenizer:
        counts = np.zeros(len(read.symbols), np.int64)
        for lattice in read.lattices:
            np.add.at(counts, lattice.arcs.labels, 1)
        check_known(dict(zip(read.symbols, counts.tolist(), strict=True)), model, read.origin)
        return Entries.of_units(model, read.symbols)
    known = {*model.units, "<UNK>"}
    if describe_marking(marking) == describe_marking(infer_marking(model.units)) and all(
        symbol in known or is_unspoken(symbol) for symbol in read.symbols
    ):
        return Entries.of_units(model, read.symbols)
    return None if marking else Entries.of_words(model, read.symbols)
