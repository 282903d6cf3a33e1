"""A lexicon of words as one model sees it: normalised, cut into units, and weighed by use."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from corpora.normalize import Normalizer
from corpora.reading.in_memory import Source
from corpora.reserved import RESERVED, UNKNOWN, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Floats, TokenText
from lm_builder.models.model import Model
from lm_builder.models.open_vocabulary import TokenScores, WordUnits
from lm_builder.recognition.pronunciations.alignment import MAX_SYMBOLS
from lm_builder.recognition.pronunciations.lexicon_file import Phones, read_lexicon


class CutEntry(NamedTuple):
    """One pronunciation of one word."""

    word: str
    phones: Phones
    units: tuple[str, ...]
    """Those that spell something; none if the model cannot spell the word."""
    weight: float
    """In proportion to how often the model expects the word, times this variant's share."""


def cut_lexicon(model: Model, lexicon: Source) -> list[CutEntry]:
    """The entries that are words to the model."""
    if not model.tokenizer:
        raise InputError(
            "an ARPA file does not say how to cut words; give a model folder, or add --segmenter"
        )
    variants = _variants_by_word(lexicon, model.tokenizer.segmenter.normalizer)
    vocabulary = [*RESERVED, *variants]
    units = WordUnits(model.tokenizer.table(vocabulary, model.units), model.marking)
    silent = {unit for unit in model.units if not model.marking.parse(unit).text}
    weights = _word_probabilities(model, units, vocabulary).tolist()
    entries = []
    for word, cut, weight in zip(vocabulary, units.table, weights, strict=True):
        spoken = () if UNKNOWN in cut else tuple(unit for unit in cut if unit not in silent)
        listed = variants.get(word, {})
        total = sum(listed.values())
        entries += [
            CutEntry(word, phones, spoken, weight * probability / total)
            for phones, probability in listed.items()
        ]
    return entries


def _variants_by_word(lexicon: Source, normalizer: Normalizer) -> dict[str, dict[Phones, float]]:
    entries = read_lexicon(lexicon)
    written = "\n".join(entry.word for entry in entries)
    forms = (form(written).split("\n") for form in (normalizer.normalize, normalizer.fold))
    variants: defaultdict[str, dict[Phones, float]] = defaultdict(dict)
    others = []
    for entry, word, folded in zip(entries, *forms, strict=True):
        if max(len(word), len(entry.phones)) > MAX_SYMBOLS:
            raise InputError(
                f"the entry has over {MAX_SYMBOLS} letters or phones; give one word on each line",
                lexicon,
                entry.line,
            )
        # `!SIL` and `a.` would otherwise lend their phones to the words `sil` and `a`.
        if len(word) != len(folded) or " " in word or word.startswith("<") or not word:
            others.append(entry.word)
        else:
            variants[word].setdefault(entry.phones, entry.probability)
    if others:
        log.info(
            f"Entries passed over, since the model would not see them as one word: "
            f"{len(others):,} ({' '.join(others[:5])})"
        )
    if not variants:
        raise InputError("the lexicon holds no words; give lines of a word and its phones", lexicon)
    return dict(variants)


def _word_probabilities(model: Model, units: WordUnits, vocabulary: list[str]) -> Floats:
    """After `<unk>`, a model knows next to nothing of the context and gives a word's frequency."""
    words = np.arange(len(vocabulary), dtype=np.int32)
    words[: len(RESERVED)] = UNKNOWN_ID
    ids = np.column_stack([np.full_like(words, UNKNOWN_ID), words]).ravel()
    pairs = TokenText(vocabulary, ids, np.arange(0, len(ids) + 1, 2))
    scores = TokenScores.by(model.language_model, units.as_modelled(pairs))
    probabilities: Floats = 10 ** scores.units.sum_by_sentence(
        np.where(scores.unknown, 0, scores.of_units)
    ).clip(-100)
    probabilities[units.oov] = 0
    if model.marking.style == "tag":
        return probabilities
    return _without_longer_words(probabilities, list(map(tuple, units.table)))


def _without_longer_words(probabilities: Floats, cuts: list[tuple[str, ...]]) -> Floats:
    """Where no mark ends a word, the probability of `un` includes that of `un +kind`."""
    words, own = {cut: word for word, cut in enumerate(cuts)}, probabilities.copy()
    for cut, probability in zip(cuts, probabilities.tolist(), strict=True):
        starts = (cut[:length] for length in range(len(cut) - 1, 0, -1))
        if start := next(filter(words.__contains__, starts), None):
            own[words[start]] -= probability
    return np.maximum(own, 1e-3 * probabilities)
