"""Ranking n-best lists anew with any model, beside their acoustic costs."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.reading.transcripts.reader import Source, read_transcripts
from corpora.reading.transcripts.utterance import Transcripts, Utterance
from corpora.support.errors import InputError
from corpora.support.files import open_output
from corpora.support.memory.spool import Spool
from corpora.support.outputs import check_output_file
from corpora.tokens import Floats
from lm_builder.models.model import Model
from lm_builder.recognition.rescoring.dev_set import DevSet, GivenWeights, weighted
from lm_builder.recognition.rescoring.lm_costs import check_known
from lm_builder.recognition.rescoring.spelling import is_unspoken
from lm_builder.recognition.rescoring.text_costs import TextCosts
from lm_builder.recognition.transcripts.utterances import (
    Words,
    in_batches,
    rejoined,
    sample_of,
    words_of_texts,
)
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import Marking

_ACOUSTIC, _LM, _WORDS, _FIRST_PASS, _LETTERS = range(5)
_KEEP_RANKS = Weights(lm_weight=0, first_pass_weight=1e6)


class Hypothesis(NamedTuple):
    """One entry of an n-best list."""

    name: str
    """`UTTERANCE-RANK`: its id in the lists that were given, or its place among a lattice's."""
    words: Words


def rescore_nbest(
    model: Model,
    nbest: Source,
    *,
    marking: Marking | None = None,
    acoustic_costs: Source | None = None,
    first_pass_costs: Source | None = None,
    dev_reference: Source | None = None,
    lm_weight: float | None = None,
    insertion_penalty: float | None = None,
    first_pass_weight: float | None = None,
    letter_bonus: float = 0.0,
    output: Path | str | None = None,
    output_format: str = "text",
    keep: bool = True,
) -> dict[str, list[Hypothesis]]:
    """Each utterance's hypotheses as words, best first.

    The lists and the costs are files, or dicts from each utterance to a list in order of rank.
    The first pass speaks through its LM costs or, without them, through the logarithm of each
    rank. A given weight stays fixed; those that are `None` are tuned if there is a dev reference.
    `output` gets the best words (`text`), or the lists under their new ranks (`nbest`).
    Without `keep` they only go there, which saves their memory, and the result is empty.
    """
    inputs = [nbest, acoustic_costs, first_pass_costs, dev_reference]
    check_output_file(output, [model.path, *model.other_paths, *inputs])
    if output_format not in ("text", "nbest"):
        raise InputError(f"n-best lists give text or nbest, not {output_format!r:.40}")
    tuned = dev_reference is not None
    given = GivenWeights(lm_weight, insertion_penalty, first_pass_weight, letter_bonus, tuned)
    if acoustic_costs is None and first_pass_weight is None and not tuned:
        raise InputError(
            "the model would choose with no regard to the audio; give --ac-cost, or let the first "
            "pass have a say through --dev-reference or --first-pass-weight"
        )
    transcripts = read_transcripts(nbest, "nbest", role="hypothesis")
    lists, in_words = transcripts.ranked(), rejoined(transcripts, marking).entries
    if not lists:
        raise InputError(
            "holds no hypotheses; give lines of `UTTERANCE-RANK word ...`", transcripts.origin
        )
    dev = DevSet(dev_reference, lists, marking, model.normalizer)
    terms = np.zeros((len(in_words), 5))
    if acoustic_costs is not None:
        terms[:, _ACOUSTIC] = _read_costs(acoustic_costs, transcripts)
    if first_pass_costs is not None:
        terms[:, _FIRST_PASS] = _read_costs(first_pass_costs, transcripts)
    else:
        for places in lists.values():
            terms[places, _FIRST_PASS] = np.log(np.arange(1, len(places) + 1))
    _add_own_terms(terms, model, transcripts, in_words, lists.values())

    for name in dev.references:
        words = words_of_texts(entry.text for entry in in_words.take(lists[name]))
        dev.add(name, words, terms[lists[name]])
    # Ranks tell little of what the first pass knew, so chance gains on dev could undo its work.
    by_ranks = first_pass_costs is None and all(weight is None for weight in given.values())
    weights = dev.weights(given, _KEEP_RANKS if by_ranks else None)

    def reranked() -> Iterator[tuple[str, list[Hypothesis]]]:
        most = None if keep or output_format == "nbest" else 1
        for name, places in lists.items():
            order = weighted(terms[places], weights[name]).argsort(kind="stable")[:most]
            entries = in_words.take([places[rank] for rank in order.tolist()])
            words = words_of_texts(entry.text for entry in entries)
            yield name, list(map(Hypothesis, [entry.name for entry in entries], words))

    return deliver(reranked(), output, output_format == "nbest", keep)


def deliver(
    lists: Iterable[tuple[str, list[Hypothesis]]], path: Path | str | None, whole: bool, keep: bool
) -> dict[str, list[Hypothesis]]:
    """Write each utterance's best words, or its `whole` list by rank, and `keep` the lists."""
    kept = {}
    with nullcontext() if path is None else open_output(Path(path)) as stream:
        for name, listed in lists:
            if keep:
                kept[name] = listed
            if stream:
                stream.writelines(
                    " ".join([f"{name}-{rank}" if whole else name, *entry.words]).encode() + b"\n"
                    for rank, entry in enumerate(listed if whole else listed[:1], 1)
                )
    return kept


def _add_own_terms(
    terms: Floats,
    model: Model,
    transcripts: Transcripts,
    in_words: Spool[Utterance],
    lists: Iterable[Sequence[int]],
) -> None:
    """Fill in each hypothesis's LM cost, words and letters."""
    costs_of, known = TextCosts(model), set(model.units)

    def units_of(entries: Iterable[Utterance]) -> list[Words]:
        """A model with no segmenter knows only the units that the lists are written in."""
        rows = (split_tokens(normalize("NFC", entry.text)) for entry in entries)
        return [[unit for unit in row if unit in known or not is_unspoken(unit)] for row in rows]

    if not model.tokenizer:
        sample = chain.from_iterable(units_of(sample_of(transcripts.entries)))
        check_known(Counter(sample), model, transcripts.origin)
    for batch in in_batches(lists):
        places = list(chain.from_iterable(batch))
        words = words_of_texts(entry.text for entry in in_words.take(places))
        scored = words if model.tokenizer else units_of(transcripts.entries.take(places))
        terms[places, _LM] = costs_of(list(map(" ".join, scored)))
        terms[places, _WORDS] = list(map(len, words))
        terms[places, _LETTERS] = list(map(len, map("".join, words)))


def _read_costs(source: Source, hypotheses: Transcripts) -> Floats:
    if isinstance(source, Mapping):
        source = {
            name: list(map(str, costs)) if np.ndim(costs) else str(costs)
            for name, costs in source.items()
        }
    costs = read_transcripts(source, "nbest", role="hypothesis")
    places = costs.utterances.places_of(hypotheses.utterances)
    if places.min() < 0:
        name = hypotheses.entries[int(places.argmin())].name
        raise InputError(
            f"has no cost for {name!r:.60}; give the costs of these lists", costs.origin
        )
    numbers = np.fromiter((_number(entry.text) for entry in costs.entries), np.float64)[places]
    if len(bad := places[~np.isfinite(numbers)]):
        entry = costs.entries[int(bad[0])]
        raise InputError(
            f"expected one finite number after the id, such as 12.5, not {entry.text!r:.60}",
            costs.origin,
            entry.line,
        )
    return numbers


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
