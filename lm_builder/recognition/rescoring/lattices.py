"""Rescoring lattices with any model."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from corpora.reading.in_memory import PathOrLines
from corpora.reading.transcripts.reader import Source
from corpora.support.errors import InputError
from corpora.support.outputs import check_output_file, check_outputs
from corpora.support.progress import progress
from lm_builder.models.model import Model
from lm_builder.recognition.rescoring.dev_set import DevSet, GivenWeights
from lm_builder.recognition.rescoring.lattice_output import (
    check_output_format,
    check_times,
    lattice_writer,
)
from lm_builder.recognition.rescoring.lattice_scorer import LatticeScorer, Pruning
from lm_builder.recognition.rescoring.nbest import Hypothesis, deliver
from lm_builder.recognition.rescoring.scored_lattice import ScoredLattice, lm_scale
from lm_builder.recognition.transcripts.lattices.lattice import Lattices
from lm_builder.recognition.transcripts.lattices.reading import (
    FRAME_SHIFT,
    SymbolSource,
    read_lattices,
)
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import Marking

MAX_NBEST, _LISTED = 10_000, 10
_MAX_TUNING_ROUNDS, _TUNING_PATHS = 5, 20
_FIRST_SCALE, _SCALE_STEP = 2.0, 3.0
_SETTLED = 0.2
"""Tuning ends when no weight moves by more than this share of the LM scale."""


def rescore_lattices(
    model: Model,
    lattices: PathOrLines,
    *,
    words: SymbolSource | None = None,
    marking: Marking | None = None,
    dev_reference: Source | None = None,
    lm_weight: float | None = None,
    insertion_penalty: float | None = None,
    first_pass_weight: float | None = None,
    letter_bonus: float = 0.0,
    nbest: int | None = None,
    pruning: Pruning | None = None,
    frame_shift: float = FRAME_SHIFT,
    output: Path | str | None = None,
    output_format: str = "text",
    keep: bool = True,
) -> dict[str, list[Hypothesis]]:
    """Each utterance's `nbest` best word sequences: one unless lists are written, and then ten.

    `lattices` is a Kaldi text archive, HTK SLF or a folder of either, or their lines. The first
    pass speaks through its graph costs. A weight that is given stays fixed; those that are `None`
    are tuned if there is a dev reference. `output` gets `text`, `nbest`, `ctm`, `kaldi` or `slf`.
    Without `keep` the lists only go there, which saves their memory, and the result is empty.
    """
    check_outputs([output], [model.path, *model.other_paths, lattices, words, dev_reference])
    if output_format != "slf":
        check_output_file(output, [])
    check_output_format(output_format)
    if nbest is None:
        nbest = _LISTED if output_format == "nbest" else 1
    if not 1 <= nbest <= MAX_NBEST:
        raise InputError(f"the lists' length is {nbest}; give one from 1 to {MAX_NBEST:,}")
    tuned = dev_reference is not None
    given = GivenWeights(lm_weight, insertion_penalty, first_pass_weight, letter_bonus, tuned)
    read = read_lattices(lattices, words, frame_shift)
    if output_format == "ctm":
        check_times(read)
    if not any(lattice.arcs.graph_costs.any() for lattice in read.lattices):
        given["first_pass_weight"] = 0
    scorer = LatticeScorer(model, read, marking, pruning or Pruning())
    dev = DevSet(dev_reference, read.places, marking, model.normalizer)
    if dev.references:
        _gather_hypotheses(dev, read, scorer, given)
    weights = dev.weights(given)

    as_lists = output_format in ("text", "nbest")
    scale = max(map(lm_scale, weights.values()))
    writing = (
        nullcontext()
        if output is None or as_lists
        else lattice_writer(read, Path(output), output_format, scale)
    )

    def best_paths(most: int) -> Iterator[tuple[str, list[Hypothesis]]]:
        with writing as write, progress("Rescoring", len(read.places)) as bar:
            for lattice in scorer.score(read.lattices, weights):
                name = lattice.source.name
                paths = enumerate(lattice.paths(weights[name], most), 1)
                yield name, [Hypothesis(f"{name}-{at}", lattice.words(path)) for at, path in paths]
                if write:
                    write(lattice, weights[name])
                bar.advance()

    return deliver(best_paths(nbest), output if as_lists else None, output_format == "nbest", keep)


def _gather_hypotheses(
    dev: DevSet, read: Lattices, scorer: LatticeScorer, given: GivenWeights
) -> None:
    """Tuning sees only some paths, so keep adding the best ones until the weights settle."""
    weights, seen = given.filled(_FIRST_SCALE), set[tuple[str, bytes]]()
    for _ in range(_MAX_TUNING_ROUNDS):
        lattices = (read.lattices[read.places[name]] for name in dev.references)
        with progress("Tuning", len(dev.references)) as bar:
            for lattice in scorer.score(lattices, dict.fromkeys(dev.references, weights)):
                _add_new_paths(dev, lattice, _around(weights), seen)
                bar.advance()
        before, weights = weights, dev.fit(dev.references, given)
        moves = np.subtract([*before.as_json().values()], [*weights.as_json().values()])
        if np.abs(moves).max() <= _SETTLED * lm_scale(weights):
            return


def _around(weights: Weights) -> list[Weights]:
    return [
        replace(
            weights,
            lm_weight=min(weights.lm_weight * factor, 1e6),
            first_pass_weight=min((weights.first_pass_weight or 0) * factor, 1e6),
        )
        for factor in (1, 1 / _SCALE_STEP, _SCALE_STEP)
    ]


def _add_new_paths(
    dev: DevSet, lattice: ScoredLattice, tried: Iterable[Weights], seen: set[tuple[str, bytes]]
) -> None:
    name, hypotheses, costs = lattice.source.name, [], []
    for weights in tried:
        for path in lattice.paths(weights, _TUNING_PATHS):
            if (key := (name, lattice.origins[path].tobytes())) not in seen:
                seen.add(key)
                hypotheses.append(lattice.words(path))
                costs.append(lattice.terms[path].sum(axis=0))
    if hypotheses:
        dev.add(name, hypotheses, np.array(costs))
