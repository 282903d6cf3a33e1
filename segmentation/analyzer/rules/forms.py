"""Listing and sampling the forms of a grammar."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, islice
from math import exp
from typing import NamedTuple

import regex

from corpora.support.errors import InputError
from segmentation.analyzer.analysis import Analysis, inner_cuts
from segmentation.analyzer.rules.arcs import FINAL, START, Arc
from segmentation.analyzer.rules.flags import Features
from segmentation.analyzer.rules.transducer import MAX_SEARCH_STEPS, OTHER, Transducer
from segmentation.segmenter import Cuts

MAX_PATH_ARCS = 500
_is_word = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d'’-]*").fullmatch


class _Walk(NamedTuple):
    """A path that has come to no state twice, so that even a cyclic grammar has only so many."""

    states: tuple[int, ...]
    form: str = ""
    reading: str = ""
    cuts: Cuts = ()
    features: Features = frozenset()

    def along(self, arc: Arc) -> "_Walk | None":
        features = arc.flag.apply(self.features) if arc.flag else self.features
        if features is None or arc.target in self.states or len(self.states) > MAX_PATH_ARCS:
            return None
        if not (arc.listed and arc.analyzes) or arc.surface == OTHER:
            return None
        cuts = (*self.cuts, len(self.form)) if arc.cut else self.cuts
        form, reading = self.form + arc.surface, self.reading + arc.lexical
        return _Walk((*self.states, arc.target), form, reading, cuts, features)

    def analysis(self) -> Analysis:
        return Analysis(self.form, self.reading, inner_cuts(self.cuts, self.form))


def expand(rules: Transducer) -> Iterator[Analysis]:
    """Every form that the rules analyse, without those of cycles and regular expressions."""
    pending, fruitless = [_Walk((START,))], 0
    while pending:
        walk = pending.pop()
        fruitless += 1
        if walk.states[-1] == FINAL:
            fruitless = 0
            yield walk.analysis()
        elif fruitless > MAX_SEARCH_STEPS:
            raise InputError(
                f"{MAX_SEARCH_STEPS:,} steps gave no form; remove the dead paths, as foma's "
                "`eliminate flags` does",
                rules.path,
            )
        pending.extend(filter(None, map(walk.along, reversed(rules.arcs[walk.states[-1]]))))


def sample(rules: Transducer, count: int, seed: int) -> list[Analysis]:
    """At most `count` distinct analyses of single words, in random order.

    A larger grammar is walked at random, which favours light arcs and short paths, and no stem
    for the size of its paradigm.
    """
    generator = random.Random(seed)
    listed = list(islice(expand(rules), 2 * count))
    found = dict.fromkeys(listed)
    if len(listed) == 2 * count:
        found = {}
        for analysis in _random_walks(rules, 4 * count + 1000, generator):
            if _is_word(analysis.form):
                found[analysis] = None
                if len(found) == count:
                    break
    words = [analysis for analysis in found if _is_word(analysis.form)]
    if not words:
        raise InputError("generates no word to learn from; add stems", rules.path)
    return generator.sample(words, min(count, len(words)))


def _random_walks(rules: Transducer, tries: int, generator: random.Random) -> Iterator[Analysis]:
    @cache
    def chances(state: int) -> list[float]:
        lightest = min(arc.weight for arc in rules.arcs[state])
        return list(accumulate(exp(lightest - arc.weight) for arc in rules.arcs[state]))

    for _ in range(tries):
        walk: _Walk | None = _Walk((START,))
        while walk and rules.arcs[state := walk.states[-1]]:
            walk = walk.along(generator.choices(rules.arcs[state], cum_weights=chances(state))[0])
        if walk and state == FINAL:
            yield walk.analysis()
