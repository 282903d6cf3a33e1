"""A transducer with whole strings on its arcs. Every kind of grammar is read into one.

An arc of a dictionary holds a stem or a suffix, so a word takes a few hash look-ups rather
than a step for each letter.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from corpora.support.errors import InputError
from corpora.tokens import Mask
from segmentation.analyzer.analysis import Analysis
from segmentation.analyzer.rules.arcs import START, Arc, Index
from segmentation.analyzer.rules.flags import Features
from segmentation.analyzer.rules.sieve import Sieve
from segmentation.segmenter import Cuts

MAX_SEARCH_STEPS = 200_000
MAX_SILENT_ARCS = 500
OTHER = "\uffff"
"""Stands on both sides of an arc that copies any character outside the alphabet."""

_Trail = tuple[tuple[int, Features], ...]
"""Where a path has been since it last read anything. It never returns there."""
_Path = tuple[int, int, str, Cuts, float, Features, _Trail]
"""A search so far: state, characters read, output, cuts, weight, features and trail."""
_Result = tuple[float, int, str, Cuts]
"""Weight, the negated length of the first morph, output and cuts."""
_EMPTY_PATH: _Path = (START, 0, "", (), 0.0, frozenset(), ())
_SHORT_SEARCH = 64
"""Up to this many steps, repeating some is cheaper than remembering all."""


class Transducer:
    """Maps forms to readings and back, along the paths from `START` to `FINAL`."""

    def __init__(self, path: Path):
        self.path = path
        self.arcs: list[list[Arc]] = [[], []]
        self.multiword = False
        self._symbols: re.Pattern[str] | None = None
        self._analysis = Index(self.arcs, analysis=True)
        self._generation = Index(self.arcs, analysis=False)

    def new_state(self) -> int:
        """Add a state without arcs."""
        self.arcs.append([])
        return len(self.arcs) - 1

    def add(self, source: int, arc: Arc) -> None:
        """Add an arc. It is split after each space, so that `continues` can stop there."""
        self.multiword |= " " in arc.surface
        while " " in arc.surface[:-1]:
            head, _, rest = arc.surface.partition(" ")
            middle = self.new_state()
            self.arcs[source].append(arc._replace(surface=head + " ", target=middle))
            source, arc = middle, Arc(rest, "", arc.target)
        self.arcs[source].append(arc)

    def set_alphabet(self, symbols: Iterable[str]) -> None:
        """Name the symbols that `OTHER` does not stand for."""
        longest_first = sorted({*symbols} - {"", OTHER}, key=len, reverse=True)
        self._symbols = re.compile(f"({'|'.join(map(re.escape, longest_first))})|(.)", re.DOTALL)

    @cached_property
    def characters(self) -> frozenset[str]:
        """All that the forms are spelled with."""
        return frozenset("".join(arc.surface for arcs in self.arcs for arc in arcs))

    def analyze(self, form: str) -> list[Analysis]:
        """Every reading of exactly this form: the lightest first, then the longest stem."""
        analyses: dict[str, Analysis] = {}
        for weight, _, reading, cuts in self._search(form, self._analysis):
            if reading not in analyses:
                analyses[reading] = Analysis(form, reading, cuts, "rules", weight)
        return list(analyses.values())

    def generate(self, reading: str) -> list[str]:
        """Every form of a reading, the lightest first."""
        return list(dict.fromkeys(result[2] for result in self._search(reading, self._generation)))

    def continues(self, words: str) -> bool:
        """Whether a multiword form may begin with these words."""
        return self.multiword and self._follow(self._masked(words + " ")[0], self._analysis)[1]

    def sift(self, texts: Sequence[str], whole: bool) -> Mask:
        """Which texts are worth a search: as `whole` forms, or else as the start of one."""
        masked = [self._masked(text)[0] for text in texts] if self._symbols else texts
        return self._sieve.passes(masked, whole)

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve(self._analysis, self.characters)

    def _masked(self, text: str) -> tuple[str, list[str]]:
        """The text with `OTHER` for each character outside the alphabet, and those characters."""
        if self._symbols is None:
            return text, []
        found = self._symbols.findall(text)
        masked = "".join(symbol or OTHER for symbol, _ in found)
        return masked, [other for _, other in found if other]

    def _search(self, text: str, index: Index) -> list[_Result]:
        masked, others = self._masked(text)
        results = self._follow(masked, index)[0]
        for other in others:
            results = [
                (weight, rank, output.replace(OTHER, other, 1), cuts)
                for weight, rank, output, cuts in results
            ]
        results.sort()
        return results

    def _follow(self, text: str, index: Index) -> tuple[list[_Result], bool]:
        """What the paths that accept the text write, and whether any path reads all of it."""
        end = len(text)
        results, all_read = [], False
        seen: set[tuple[object, ...]] = set()
        paths = [_EMPTY_PATH]
        for path in paths:
            state, position, output, cuts, weight, features, trail = path
            if len(paths) > _SHORT_SEARCH:
                if path[:-1] in seen:
                    continue
                seen.add(path[:-1])
                self._check_effort(text, len(paths), len(trail))
            by_text, lengths, silent, final = index[state]
            if position < end and text[position] not in lengths and not silent:
                continue
            with_cut = (*cuts, position) if 0 < position < end and position not in cuts else cuts
            if position == end:
                all_read = True
                for _, written, _, cost, _ in final:
                    results.append(
                        (weight + cost, -cuts[0] if cuts else -end, output + written, cuts)
                    )
            else:
                for length in lengths.get(text[position], ()):
                    stop = position + length
                    if stop > end:
                        break
                    for target, written, cut, cost, _ in by_text.get(text[position:stop], ()):
                        made = with_cut if cut else cuts
                        paths.append(
                            (target, stop, output + written, made, weight + cost, features, ())
                        )
            if silent:
                trail = (*trail, (state, features))
                for target, written, cut, cost, flag in silent:
                    after = flag.apply(features) if flag else features
                    if after is not None and (target, after) not in trail:
                        made = with_cut if cut else cuts
                        paths.append(
                            (target, position, output + written, made, weight + cost, after, trail)
                        )
        return results, all_read

    def _check_effort(self, text: str, steps: int, silent_arcs: int) -> None:
        if steps > MAX_SEARCH_STEPS or silent_arcs > MAX_SILENT_ARCS:
            raise InputError(
                f"looking up {text!r:.60} takes more than {MAX_SEARCH_STEPS:,} steps or "
                f"{MAX_SILENT_ARCS} empty arcs in a row; make the grammar less ambiguous",
                self.path,
            )
