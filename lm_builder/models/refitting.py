"""Pruning and mixing the models that users name, with the checks that these need."""

import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpora.normalize import Normalizer
from corpora.reading.in_memory import PathOrLines, as_source
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.memory.disk_arrays import release
from corpora.support.memory.limit import check_memory, limited_to
from corpora.support.outputs import check_output_file
from corpora.support.progress import log
from corpora.tokens import TokenText
from lm_builder.evaluation.marked_text import score_marked
from lm_builder.models.folder import ModelFolder
from lm_builder.models.language_model import LanguageModel
from lm_builder.models.model import Model
from lm_builder.ngram.formats.arpa.reader import read_arpa, reading_bytes, stated_sizes
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.trie_file import is_trie_file
from lm_builder.ngram.formats.unit_text import read_units
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.graph import pruning_bytes
from lm_builder.ngram.refit.mix import check_weights, fit_weights, mix, mixing_bytes
from lm_builder.ngram.refit.prune.rounds import check_threshold, prune
from segmentation.units.marking import Marking
from segmentation.units.telling import check_marked_alike, describe_marking, infer_marking
from segmentation.units.tokenizer import Tokenizer

_PROBE_WORDS = 1000

GivenModel = Path | str | Model | NgramModel
"""An ARPA file, a model folder, or a model in memory."""


@dataclass(frozen=True)
class _Stored:
    path: Path
    """What messages call the model."""
    model: NgramModel
    marking: Marking | None
    """`None` for a bare model whose units show no marks."""
    segmenter: Callable[[], Tokenizer] | None = None
    """Loads the segmenter, which only mixing needs."""


def prune_ngram(
    model: GivenModel,
    output: Path | str | None = None,
    *,
    max_ngrams: int | None = None,
    threshold: float | None = None,
    dev: PathOrLines | None = None,
    format: str | None = None,
    memory: int | str | None = None,
) -> NgramModel:
    """Prune a model, and write the result to `output` as ARPA.

    `threshold` removes n-grams that each raise perplexity by at most that share. With `dev`,
    sentences of units in `format`, the perplexity before and after is logged. A model that cannot
    be pruned within `memory`, such as `1G`, is refused before it is read.
    """
    if max_ngrams is None and threshold is None:
        raise InputError("say how far to prune: --max-ngrams N, or --threshold such as 1e-7")
    check_threshold(threshold)
    _check_output(output, [model], dev)
    with limited_to(memory):
        [stored] = _read_all({"the model": model}, "pruning", lambda sizes: pruning_bytes(*sizes))
        text = None if dev is None else _read_dev(dev, format, [stored])
        pruned = prune(stored.model, max_ngrams, threshold)
        if text is not None:
            models = stored.model, pruned
            before, after = (_perplexity(one, text, stored.marking) for one in models)
            rise = after / before - 1
            log.info(f"Word perplexity: {before:,.1f} before, {after:,.1f} after ({rise:+.1%}).")
        if output is not None:
            write_arpa(pruned, Path(output))
            log.info(f"Wrote {pruned.ngrams:,} of {stored.model.ngrams:,} n-grams to {output}.")
    return pruned


def mix_ngrams(
    models: Sequence[GivenModel],
    output: Path | str | None = None,
    *,
    dev: PathOrLines | None = None,
    weights: Sequence[float] | None = None,
    max_ngrams: int | None = None,
    marking: Marking | None = None,
    format: str | None = None,
    memory: int | str | None = None,
) -> NgramModel:
    """Mix models, and write the result to `output` as ARPA.

    Give `weights`, or `dev`, sentences of units in `format` to fit them on. `marking` is that
    of the models whose units show no marks. Models that cannot be mixed within `memory`, such as
    `1G`, are refused before they are read.
    """
    if not isinstance(models, Collection) or isinstance(models, str) or len(models) < 2:
        raise InputError("mixing needs at least two models; name another")
    if (dev is None) == (weights is None):
        raise InputError("give either --dev to fit the weights on, or --weights")
    if weights is not None:
        check_weights(weights := list(weights), len(models))
    _check_output(output, models, dev)
    with limited_to(memory):
        named = {f"model {place}": given for place, given in enumerate(models, 1)}
        stored = _read_all(named, "mixing", mixing_bytes, marking)
        _check_markings(stored, marking)
        _check_segmenters([one for one in stored if one.segmenter])
        parts = [one.model for one in stored]
        text = None if dev is None else _read_dev(dev, format, stored)
        shares = list(weights or ()) if text is None else fit_weights(parts, text)
        for one, share in zip(stored, shares, strict=True):
            log.info(f"Weight {share / sum(shares):.4f}: {one.path}")
        mixed = prune(mix(parts, shares), max_ngrams)
        if output is not None:
            write_arpa(mixed, Path(output))
            log.info(f"Wrote {mixed.ngrams:,} n-grams over {len(mixed.units):,} units to {output}.")
    return mixed


def _read_all(
    models: Mapping[str, GivenModel],
    work: str,
    bytes_for: Callable[[Sequence[list[int]]], int],
    marking: Marking | None = None,
) -> list[_Stored]:
    """Refuse work that does not fit before any ARPA file is read beyond its header.

    A pipe can be read only once, so its turn comes later.
    """
    opened, sizes, reading = {}, [], 0
    for name, given in models.items():
        path = Path(given) if isinstance(given, Path | str) else None
        if path is None or path.is_dir() or is_trie_file(path):
            opened[name] = _read(given, name, marking)
            sizes.append(opened[name].model.sizes)
        else:
            sizes.append(stated_sizes(path) if path.is_file() else [0])
            reading = max(reading, reading_bytes(sizes[-1]))
    check_memory(max(reading, bytes_for(sizes)), f"{work} {sum(map(sum, sizes)):,} n-grams")
    return [opened.get(name) or _read(given, name, marking) for name, given in models.items()]


def _check_output(output: object, models: Sequence[GivenModel], dev: object) -> None:
    paths = [given.path if isinstance(given, Model) else given for given in models]
    check_output_file(output, [*paths, dev])


def _read(given: GivenModel, name: str, stated: Marking | None = None) -> _Stored:
    if isinstance(given, NgramModel):
        return _Stored(Path(name), given, infer_marking(given.units) or stated)
    if isinstance(given, Model):
        path, tokenizer = given.path or Path(name), given.tokenizer
        loaded = _ngrams(given.language_model, path)
        return _Stored(path, loaded, given.marking, (lambda: tokenizer) if tokenizer else None)
    path = Path(given)
    if path.is_dir():
        folder = ModelFolder.open(path)
        return _Stored(
            path, _ngrams(folder.language_model(), path), folder.marking, folder.tokenizer
        )
    model = NgramModel.open(path) if is_trie_file(path) else read_arpa(path, on_disk=True)
    return _read(model, str(path), stated)


def _ngrams(model: LanguageModel, path: Path) -> NgramModel:
    if not isinstance(model, NgramModel):
        raise InputError("holds no n-grams that can be changed; name an n-gram model", path)
    return model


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
    first, *others = (one.segmenter().segmenter for one in folders if one.segmenter)
    marking = folders[0].marking or Marking()
    morphs = [
        marking.parse(unit).text for one in folders for unit in one.model.units[len(RESERVED) :]
    ]
    choices = random.Random(0).choices
    words = list(filter(None, ("".join(choices(morphs, k=2)) for _ in range(_PROBE_WORDS))))
    cuts = first.cuts(words)
    for folder, other in zip(folders[1:], others, strict=True):
        if _switches(other.normalizer) != _switches(first.normalizer) or other.cuts(words) != cuts:
            raise InputError(
                f"normalises or cuts words differently from {folders[0].path}; list both texts "
                "under `corpus.sources` in one recipe, so that they share a segmenter",
                folder.path,
            )


def _switches(normalizer: Normalizer) -> dict[str, object]:
    """What the user chose. A model of an earlier release has other rules, and mixes even so."""
    return normalizer.model_dump(exclude={"rules", "drop_events"})


def _read_dev(dev: PathOrLines, layout: str | None, stored: Sequence[_Stored]) -> TokenText:
    text = read_units(source := as_source(dev, "dev"), layout)
    known = {unit for one in stored for unit in one.model.units}
    check_marked_alike(text, known, Path(str(source)))
    return text


def _perplexity(model: NgramModel, text: TokenText, marking: Marking | None) -> float:
    scores = score_marked(text, marking or Marking(), model)
    release(*model.trie)
    return scores.measures().word_perplexity
