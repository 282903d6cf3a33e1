"""Ranking n-best lists anew with any model, beside their acoustic costs."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Floats, offsets_of
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.models.model import Model
from lm_builder.recognition.transcripts.utterances import (
    Hypothesis,
    Words,
    nbest_lists,
    read_costs,
    read_references,
    read_rows,
    rows_by_id,
    words_of,
)
from lm_builder.recognition.tuning import Weights, choose_weights, with_utterances
from segmentation.units.marking import Marking

# Wide, because acoustic costs come in many scales: CTC models want about 0.5, Kaldi about 12.
# Each starts with its default, since ties go to the earlier.
_SCALES = (0.1, 0.2, 0.3, 0.8, 1.2, 2, 3, 5, 8, 12, 18, 30)
_LM_WEIGHTS = (Weights.lm_weight, 0, *_SCALES)
_INSERTION_PENALTIES = (0, -1, 1, -2, 2, -5, 5, -10, 10, -20, 20, -40, 40)
_FIRST_PASS_WEIGHTS = (0, 0.5, *_SCALES, 50, 100, 200, 1000)


def rescore_nbest(
    model: Model,
    nbest: Path | str,
    *,
    marking: Marking | None = None,
    acoustic_costs: Path | None = None,
    first_pass_costs: Path | None = None,
    dev_reference: Path | None = None,
    lm_weight: float | None = None,
    insertion_penalty: float | None = None,
    first_pass_weight: float | None = None,
) -> dict[str, list[Hypothesis]]:
    """Each utterance's hypotheses as words, best first.

    The first pass speaks through its LM costs or, without them, through the logarithm of each
    rank. A weight that is given stays fixed; the others are tuned if there is a dev reference.
    """
    grid = product(
        _LM_WEIGHTS if lm_weight is None else [lm_weight],
        _INSERTION_PENALTIES if insertion_penalty is None else [insertion_penalty],
        _FIRST_PASS_WEIGHTS if first_pass_weight is None else [first_pass_weight],
    )
    candidates = [Weights(*values) for values in grid]
    nbest = Path(nbest)
    rows = rows_by_id(read_rows(nbest), nbest)
    lists = nbest_lists(rows, words_of(rows, marking, nbest), nbest)
    if not lists:
        raise InputError("holds no hypotheses; give lines of `UTTERANCE-RANK word ...`", nbest)
    normalizer = model.normalizer or Normalizer()
    references: dict[str, Words] = {}
    if dev_reference:
        listed = read_references(dev_reference, marking, normalizer)
        references = with_utterances(listed, lists, dev_reference)
    elif lm_weight is None:
        log.warning("The default LM weight suits CTC costs only; tune it with --dev-reference.")

    hypotheses = [hypothesis for listed in lists.values() for hypothesis in listed]
    names = [hypothesis.name for hypothesis in hypotheses]
    if not acoustic_costs:
        log.warning("No --ac-cost, so the audio is not taken into account.")
    acoustic = read_costs(acoustic_costs, names) if acoustic_costs else [0.0] * len(names)
    ranks = [math.log(rank) for listed in lists.values() for rank in range(1, len(listed) + 1)]
    first_pass = read_costs(first_pass_costs, names) if first_pass_costs else ranks
    # A model with no segmenter knows only the units that the lists are written in.
    scored = (entry.words if model.tokenizer else rows[entry.name].tokens for entry in hypotheses)
    lm_costs = -math.log(10) * model.score(map(" ".join, scored)).log10_probability
    lengths = [len(hypothesis.words) for hypothesis in hypotheses]
    table = np.column_stack([acoustic, lm_costs, lengths, first_pass])
    ends = offsets_of([len(listed) for listed in lists.values()])[1:-1]
    terms = dict(zip(lists, np.split(table, ends), strict=True))

    factors, dev_errors = _factors(candidates), {}
    for name, reference in references.items():
        found = [normalizer.words(" ".join(hypothesis.words)) for hypothesis in lists[name]]
        errors = word_errors([reference] * len(found), found)
        dev_errors[name] = errors[(terms[name] @ factors).argmin(axis=0)]

    def tune(names: Sequence[str]) -> Weights:
        totals = sum((dev_errors[name] for name in names), np.zeros(len(candidates)))
        return candidates[totals.argmin()]

    reranked = {}
    for name, weights in choose_weights(tune, references, lists).items():
        order = (terms[name] @ _factors([weights]))[:, 0].argsort(kind="stable")
        reranked[name] = [lists[name][place] for place in order]
    return reranked


def _factors(candidates: Iterable[Weights]) -> Floats:
    """One column for each candidate, one row for each term of a hypothesis's cost."""
    return np.array([(1.0, *weights.as_json().values()) for weights in candidates]).T
