"""Pruning and mixing stored models, with the checks that files need."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.files import check_output
from corpora.support.progress import log
from corpora.tokens import TokenText
from lm_builder.evaluation.marked_text import score_marked
from lm_builder.models.folder import SEGMENTER_FOLDER, ModelFolder
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.trie_file import NGRAMS_FILE
from lm_builder.ngram.formats.unit_text import read_units
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.mix import check_weights, fit_weights, mix
from lm_builder.ngram.refit.prune.rounds import check_threshold, prune
from segmentation.trained import TrainedSegmenter
from segmentation.units.marking import Marking
from segmentation.units.telling import check_marked_alike, describe_marking, infer_marking

_PROBE_WORDS = 1000


@dataclass(frozen=True)
class _Stored:
    path: Path
    model: NgramModel
    marking: Marking | None
    """`None` for a bare file whose units show no marks."""


def prune_ngram(
    model: Path | str,
    output: Path | str,
    *,
    max_ngrams: int | None = None,
    threshold: float | None = None,
    dev: Path | str | None = None,
) -> NgramModel:
    """Prune an ARPA file or a model folder, write the result as ARPA and return it.

    `threshold` removes n-grams that each raise perplexity by at most that share. With `dev`, a
    file of units, the perplexity before and after is logged.
    """
    if max_ngrams is None and threshold is None:
        raise InputError("say how far to prune: --max-ngrams N, or --threshold such as 1e-7")
    check_threshold(threshold)
    _check_output(output, [model], dev)
    stored = _read(Path(model))
    text = None if dev is None else _read_dev(Path(dev), [stored])
    pruned = prune(stored.model, max_ngrams, threshold)
    write_arpa(pruned, Path(output))
    if text is not None:
        before, after = (_perplexity(one, text, stored.marking) for one in (stored.model, pruned))
        rise = after / before - 1
        log.info(f"Word perplexity: {before:,.1f} before, {after:,.1f} after ({rise:+.1%}).")
    log.info(f"Wrote {pruned.ngrams:,} of {stored.model.ngrams:,} n-grams to {output}.")
    return pruned


def mix_ngrams(
    models: Sequence[Path | str],
    output: Path | str,
    *,
    dev: Path | str | None = None,
    weights: Sequence[float] | None = None,
    max_ngrams: int | None = None,
    marking: Marking | None = None,
) -> NgramModel:
    """Mix ARPA files or model folders, write the result as ARPA and return it.

    Give `weights`, or `dev`, a file of units to fit them on. `marking` is that of the files
    whose units show no marks.
    """
    if len(models) < 2:
        raise InputError("mixing needs at least two models; name another")
    if (dev is None) == (weights is None):
        raise InputError("give either --dev to fit the weights on, or --weights")
    if weights is not None:
        check_weights(weights, len(models))
    _check_output(output, models, dev)
    stored = [_read(Path(path), marking) for path in models]
    _check_markings(stored, marking)
    _check_segmenters([one for one in stored if one.path.is_dir()])
    parts = [one.model for one in stored]
    weights = (
        list(weights or ()) if dev is None else fit_weights(parts, _read_dev(Path(dev), stored))
    )
    for path, weight in zip(models, weights, strict=True):
        log.info(f"Weight {weight / sum(weights):.4f}: {path}")
    mixed = prune(mix(parts, weights), max_ngrams)
    write_arpa(mixed, Path(output))
    log.info(f"Wrote {mixed.ngrams:,} n-grams over {len(mixed.units):,} units to {output}.")
    return mixed


def _check_output(output: Path | str, models: Sequence[Path | str], dev: Path | str | None) -> None:
    files = [path / NGRAMS_FILE if path.is_dir() else path for path in map(Path, models)]
    check_output(Path(output), files if dev is None else [*files, Path(dev)])


def _read(path: Path, stated: Marking | None = None) -> _Stored:
    if not path.is_dir():
        model = read_arpa(path)
        return _Stored(path, model, infer_marking(model.units) or stated)
    folder = ModelFolder.open(path)
    loaded = folder.language_model()
    if not isinstance(loaded, NgramModel):
        raise InputError(f"its model has type {folder.settings.type}; name an n-gram model", path)
    return _Stored(path, loaded, folder.marking)


def _check_markings(stored: Sequence[_Stored], stated: Marking | None) -> None:
    first, *others = stored
    ours = describe_marking(first.marking)
    if stated and ours != describe_marking(stated):
        raise InputError(f"has {ours}; correct --marking, or leave it out", first.path)
    for other in others:
        theirs = describe_marking(other.marking)
        if ours != theirs:
            remedy = "train both on text from one segmenter with one marking"
            if None in (first.marking, other.marking):
                remedy += ", or if they are, name it with --marking"
            raise InputError(f"has {theirs}, but {first.path} has {ours}; {remedy}", other.path)


def _check_segmenters(folders: Sequence[_Stored]) -> None:
    """Segmenters that were trained apart may still agree, as letters do, so try them."""
    if len(folders) < 2:
        return
    first, *others = (TrainedSegmenter.load(one.path / SEGMENTER_FOLDER) for one in folders)
    marking = folders[0].marking or Marking()
    morphs = [
        marking.parse(unit).text for one in folders for unit in one.model.units[len(RESERVED) :]
    ]
    choices = random.Random(0).choices
    words = list(filter(None, ("".join(choices(morphs, k=2)) for _ in range(_PROBE_WORDS))))
    cuts = first.cuts(words)
    for folder, other in zip(folders[1:], others, strict=True):
        if other.normalizer != first.normalizer or other.cuts(words) != cuts:
            raise InputError(
                f"normalises or cuts words differently from {folders[0].path}; list both texts "
                "under `corpus.sources` in one recipe, so that they share a segmenter",
                folder.path,
            )


def _read_dev(path: Path, stored: Sequence[_Stored]) -> TokenText:
    text = read_units(path)
    check_marked_alike(text, {unit for one in stored for unit in one.model.units}, path)
    return text


def _perplexity(model: NgramModel, text: TokenText, marking: Marking | None) -> float:
    return score_marked(text, marking or Marking(), model).measures().word_perplexity
