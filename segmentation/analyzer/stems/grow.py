"""Proposing new stems: those that explain several unknown words of a corpus at once."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from segmentation.analyzer.analysis import Analysis
from segmentation.analyzer.rules.dix import Dictionary, Pair
from segmentation.analyzer.rules.dix_compiler import compile_dix
from segmentation.analyzer.rules.grammar import Grammar
from segmentation.analyzer.stems.listed import Stem, dictionary_of

_OPEN_SHARE = 0.005
"""A paradigm with a smaller share of the stems is a closed list of exceptions."""
_SHORTEST_STEM = 2

_Support = dict[tuple[str, str], dict[str, Analysis]]
"""For a stem and a paradigm, the words that they explain, each with the analysis of its ending."""


def propose_stems(grammar: Grammar, words: Iterable[str], least_forms: int) -> list[Stem]:
    """Stems with at least `least_forms` unknown words each. No word counts for two stems."""
    dictionary = dictionary_of(grammar)
    last_letters = _open_paradigms(dictionary)
    support = _support(dictionary, last_letters, (w for w in words if not grammar.analyze(w)))
    # The most words first; of equals, the shorter stem and then the larger paradigm.
    queue = [
        (-len(forms), len(stem), -last_letters[paradigm].total(), stem, paradigm)
        for (stem, paradigm), forms in support.items()
        if len(forms) >= least_forms
    ]
    heapq.heapify(queue)
    explained: set[str] = set()
    stems = []
    while queue:
        claimed, length, size, stem, paradigm = heapq.heappop(queue)
        forms = {w: ending for w, ending in support[stem, paradigm].items() if w not in explained}
        # Forms that differ only in a later suffix, such as a clitic, say nothing of the stem.
        if len(forms) < least_forms or len({ending.morphs[0] for ending in forms.values()}) < 2:
            continue
        lemma = stem + next(iter(forms.values())).lemma
        if len(forms) < -claimed:
            heapq.heappush(queue, (-len(forms), length, size, stem, paradigm))
        elif not _is_inflected(lemma, grammar):
            explained.update(forms)
            stems.append(Stem(lemma, stem, paradigm, tuple(sorted(forms))))
    return stems


def _open_paradigms(dictionary: Dictionary) -> dict[str, Counter[str]]:
    """The paradigms that take new stems, with the letters that their stems end in."""
    last_letters: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in dictionary.entries:
        match entry:
            case (Pair(surface, lexical), str(paradigm)) if surface and surface == lexical:
                last_letters[paradigm][surface[-1]] += 1
    least = _OPEN_SHARE * len(dictionary.entries)
    return {name: letters for name, letters in last_letters.items() if letters.total() >= least}


def _support(
    dictionary: Dictionary, last_letters: dict[str, Counter[str]], words: Iterable[str]
) -> _Support:
    # One transducer reads the endings of all these paradigms, and writes the name of each first.
    named = [(Pair("", name + "\0"), name) for name in last_letters]
    endings = compile_dix(replace(dictionary, entries=list(named)))

    @cache
    def paradigms_with(ending: str) -> dict[str, Analysis]:
        found: dict[str, Analysis] = {}
        for analysis in endings.analyze(ending):
            name, _, reading = analysis.reading.partition("\0")
            found.setdefault(name, analysis._replace(reading=reading))
        return found

    # Where last letters seldom repeat, there are too few stems to rule any letter out.
    choosy = {name for name, letters in last_letters.items() if 2 * len(letters) <= letters.total()}
    support: _Support = defaultdict(dict)
    for word in words:
        for length in range(_SHORTEST_STEM, len(word) + 1):
            for paradigm, ending in paradigms_with(word[length:]).items():
                if paradigm not in choosy or word[length - 1] in last_letters[paradigm]:
                    support[word[:length], paradigm][word] = ending
    return support


def _is_inflected(lemma: str, grammar: Grammar) -> bool:
    """Whether this would-be lemma is itself a form of a known word."""
    analyses = grammar.analyze(lemma)
    return bool(analyses) and all(analysis.cuts for analysis in analyses)
