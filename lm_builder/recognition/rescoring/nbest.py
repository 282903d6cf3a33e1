"""Ranking n-best lists anew with any model, beside their acoustic costs."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.reading.transcripts.reader import Source, read_transcripts
from corpora.reading.transcripts.utterance import Transcripts
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.outputs import check_output_file
from corpora.tokens import Floats, offsets_of
from lm_builder.models.model import Model
from lm_builder.recognition.rescoring.dev_set import DevSet, GivenWeights, weighted
from lm_builder.recognition.rescoring.lm_costs import check_known
from lm_builder.recognition.rescoring.spelling import is_unspoken
from lm_builder.recognition.rescoring.text_costs import TextCosts
from lm_builder.recognition.transcripts.utterances import Words, transcript_words
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import Marking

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
) -> dict[str, list[Hypothesis]]:
    """Each utterance's hypotheses as words, best first.

    The lists and the costs are files, or dicts from each utterance to a list in order of rank.
    The first pass speaks through its LM costs or, without them, through the logarithm of each
    rank. A given weight stays fixed; those that are `None` are tuned if there is a dev reference.
    `output` gets the best words (`text`), or the lists under their new ranks (`nbest`).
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
    lists, words = transcripts.ranked(), transcript_words(transcripts, marking)
    if not lists:
        raise InputError(
            "holds no hypotheses; give lines of `UTTERANCE-RANK word ...`", transcripts.origin
        )
    dev = DevSet(dev_reference, lists, marking, model.normalizer)
    names = [entry.name for listed in lists.values() for entry in listed]
    ranks = np.log([rank for listed in lists.values() for rank in range(1, len(listed) + 1)])
    acoustic = 0 * ranks if acoustic_costs is None else _read_costs(acoustic_costs, names)
    first_pass = ranks if first_pass_costs is None else _read_costs(first_pass_costs, names)
    lengths = [len(words[name]) for name in names]
    letters = [sum(map(len, words[name])) for name in names]
    table = np.column_stack(
        [acoustic, _lm_costs(model, transcripts, words, names), lengths, first_pass, letters]
    )
    ends = offsets_of(list(map(len, lists.values())))[1:-1]
    terms = dict(zip(lists, np.split(table, ends), strict=True))

    for name in dev.references:
        dev.add(name, [words[entry.name] for entry in lists[name]], terms[name])
    reranked = {}
    # Ranks tell little of what the first pass knew, so chance gains on dev could undo its work.
    by_ranks = first_pass_costs is None and all(weight is None for weight in given.values())
    for name, weights in dev.weights(given, _KEEP_RANKS if by_ranks else None).items():
        order = weighted(terms[name], weights).argsort(kind="stable")
        ranked = (lists[name][place].name for place in order)
        reranked[name] = [Hypothesis(entry, words[entry]) for entry in ranked]
    if output is not None:
        write_hypotheses(reranked, Path(output), output_format == "nbest")
    return reranked


def write_hypotheses(lists: Mapping[str, Sequence[Hypothesis]], path: Path, whole: bool) -> None:
    """Write each utterance's best words, or its `whole` list by rank."""
    lines = (
        " ".join([f"{name}-{rank}" if whole else name, *hypothesis.words]) + "\n"
        for name, listed in lists.items()
        for rank, hypothesis in enumerate(listed if whole else listed[:1], 1)
    )
    write_text(path, "".join(lines))


def _lm_costs(
    model: Model, transcripts: Transcripts, words: Mapping[str, Words], names: Sequence[str]
) -> Floats:
    sentences = [words[name] for name in names]
    if not model.tokenizer:
        # A model with no segmenter knows only the units that the lists are written in.
        known, texts = set(model.units), (transcripts.utterances[name].text for name in names)
        rows = (split_tokens(normalize("NFC", text)) for text in texts)
        sentences = [
            [unit for unit in row if unit in known or not is_unspoken(unit)] for row in rows
        ]
        check_known(Counter(chain.from_iterable(sentences)), model, transcripts.origin)
    return TextCosts(model)([" ".join(tokens) for tokens in sentences])


def _read_costs(source: Source, names: Sequence[str]) -> Floats:
    if isinstance(source, Mapping):
        source = {
            name: list(map(str, costs)) if np.ndim(costs) else str(costs)
            for name, costs in source.items()
        }
    costs = read_transcripts(source, "nbest", role="hypothesis")
    return np.fromiter(_numbers(costs, names), np.float64)


def _numbers(costs: Transcripts, names: Sequence[str]) -> Iterator[float]:
    for name in names:
        entry = costs.utterances.get(name)
        if entry is None:
            raise InputError(
                f"has no cost for {name!r:.60}; give the costs of these lists", costs.origin
            )
        try:
            cost = float(entry.text)
        except ValueError:
            cost = math.nan
        if not math.isfinite(cost):
            raise InputError(
                f"expected one finite number after the id, such as 12.5, not {entry.text!r:.60}",
                costs.origin,
                entry.line,
            )
        yield cost
