"""A model's units with their spellings and the places in a word where each may stand."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np

from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.recognition.acoustic.unit_spellings import Speller, Spelling
from segmentation.units.grammar import UnitGrammar


class Place(IntEnum):
    """Where a word stands between two units."""

    BEFORE = 0
    OPENED = 1
    """After a lone `▁`: the word has begun, but nothing of it is spelled yet."""
    INSIDE = 2
    AFTER = 3


class Entry(NamedTuple):
    """One spelling of one unit, which leads from one place to another."""

    unit: int
    source: Place
    target: Place
    symbols: Spelling


@dataclass(frozen=True)
class Lexicon:
    """All legal joins: a word is any chain of entries from `BEFORE` to `AFTER`."""

    entries: list[Entry]
    tag: int | None
    """The unit `<w>`, under `tag` marking."""
    missing: list[str]
    """The units that have no spelling, likeliest first."""
    costs: dict[tuple[int, Spelling], float]

    def cost(self, entry: Entry) -> float:
        """The negative natural logarithm of the probability of an entry's spelling."""
        return self.costs.get((entry.unit, entry.symbols), 0.0)


def build_lexicon(model: UnitModel, speller: Speller) -> Lexicon:
    """Spell a model's units. Too many that cannot be spelled are refused; a few are reported."""
    grammar = model.grammar
    entries, missing = [], []
    costs: dict[tuple[int, Spelling], float] = {}
    for unit in np.flatnonzero(~grammar.alone).tolist():
        name, text = model.units[unit], grammar.texts[unit]
        spelled = [
            Entry(unit, source, target, symbols)
            for source, target in _places(grammar, unit, model.has_whole_words)
            for symbols in speller.spellings(name, text, source == Place.BEFORE)
        ]
        entries += spelled
        costs |= {(unit, said): speller.cost(name, text, said) for *_, said in spelled}
        if not spelled:
            missing.append(unit)
    names = _check_missing(model, speller, missing)
    speller.check_use({symbol for entry in entries for symbol in entry.symbols})
    return Lexicon(_with_opened_words(entries), grammar.tag, names, costs)


def _places(grammar: UnitGrammar, unit: int, whole_words: bool) -> Iterator[tuple[Place, Place]]:
    """The places from which and to which a unit can lead."""
    sources = [Place.BEFORE] if grammar.may_start[unit] else []
    targets = [Place.AFTER] if grammar.may_end[unit] else []
    if not (whole_words or grammar.marks_start[unit]):
        sources.append(Place.INSIDE)
    if not (whole_words or grammar.marks_end[unit]):
        targets.append(Place.INSIDE)
    return product(sources, targets)


def _with_opened_words(entries: list[Entry]) -> list[Entry]:
    """After a unit that spells nothing, the next one holds the word's first symbol."""
    spelled = [entry for entry in entries if entry.symbols]
    silent = [entry for entry in entries if not entry.symbols and entry.source == Place.BEFORE]
    if not silent:
        return spelled
    return [
        *spelled,
        *(entry._replace(target=Place.OPENED) for entry in silent),
        *(entry._replace(source=Place.OPENED) for entry in spelled if entry.source == Place.INSIDE),
    ]


def _check_missing(model: UnitModel, speller: Speller, missing: list[int]) -> list[str]:
    if not missing:
        return []
    unigrams = model.ngram.trie.log10_probability[1 : 1 + len(model.units)]
    probability = 10 ** unigrams.astype(np.float64)
    share = probability[missing].sum() / probability[list(model.texts)].sum()
    names = [model.units[unit] for unit in sorted(missing, key=lambda unit: -probability[unit])]
    facts = (
        f"{len(missing):,} of {len(model.texts):,} units, with {share:.2%} of the unigram "
        f"probability ({' '.join(names[:8])})"
    )
    if share > speller.max_missing_share or len(missing) == len(model.texts):
        raise InputError(f"cannot spell {facts}; {speller.remedy}", speller.source)
    log.warning(f"Left out, because {speller.source} cannot spell them: {facts}")
    return names
