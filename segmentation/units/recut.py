"""Cutting a morph further, into the likeliest pieces that are allowed."""

import math
from collections import Counter
from collections.abc import Callable, Mapping

from segmentation.graphemes import Graphemes
from segmentation.segmenter import Cuts, morphs_at
from segmentation.units.inventory import Inventory
from segmentation.units.placed import pieces_in_place

_MAX_PIECE_CHARACTERS = 30
_INSIDE_GRAPHEME_COST = 1e3
_UNKNOWN_CHARACTER_COST = 1e6


def cheapest_cuts(
    morph: str, graphemes: Graphemes, cost_of: Callable[[int, int], float | None]
) -> Cuts:
    """Viterbi over `cost_of(start, end)`, which is `None` for a piece that is not allowed.

    A grapheme is cut only where nothing else works, and an unknown character stands alone.
    """
    boundaries = {0, *graphemes.boundaries(morph)}
    best = [(0.0, 0)]
    for end in range(1, len(morph) + 1):
        cheapest = (math.inf, 0)
        for start in range(max(0, end - _MAX_PIECE_CHARACTERS), end):
            cost = cost_of(start, end)
            if cost is None:
                if end - start > 1:
                    continue
                cost = _UNKNOWN_CHARACTER_COST
            cost += best[start][0] + (0 if start in boundaries else _INSIDE_GRAPHEME_COST)
            cheapest = min(cheapest, (cost, start))
        best.append(cheapest)
    cuts = [len(morph)]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return tuple(reversed(cuts[1:-1]))


def unigram_costs(counts: Mapping[str, int]) -> dict[str, float]:
    """The negative log of each smoothed relative frequency."""
    log_total = math.log(sum(counts.values()) + len(counts) + 1)
    return {piece: log_total - math.log(count + 1) for piece, count in counts.items()}


class MorphLimit:
    """Keeps a method to its commonest morphs, by cutting the others further."""

    def __init__(self, kept: Mapping[str, int], graphemes: Graphemes):
        self.kept = kept
        self._costs = unigram_costs(kept)
        self._graphemes = graphemes
        self._inner_cuts: dict[str, Cuts] = dict.fromkeys(kept, ())

    @classmethod
    def choose(cls, inventory: Inventory, size: int, graphemes: Graphemes) -> "MorphLimit":
        """Keep every character and grapheme, and fill up to `size` with the commonest morphs."""
        morphs: Counter[str] = Counter()
        for (morph, _), count in inventory.counts.items():
            morphs[morph] += count
        letters = set("".join(morphs)).union(*map(graphemes.split, morphs))
        kept = {letter: morphs[letter] for letter in sorted(letters)}
        for morph, count in morphs.most_common():
            if len(kept) < size:
                kept[morph] = count
        return cls(kept, graphemes)

    def apply(self, word: str, cuts: Cuts) -> Cuts:
        """The cuts of a word, with those that its rare morphs need."""
        refined: list[int] = []
        for start, morph in zip((0, *cuts), morphs_at(word, cuts), strict=True):
            refined += [start, *(start + cut for cut in self._cuts_in(morph))]
        return tuple(refined[1:])

    def pieces(self, morph: str, place: int) -> list[tuple[str, int]]:
        """What a morph becomes, each piece with its place."""
        return pieces_in_place(morphs_at(morph, self._cuts_in(morph)), place)

    def bounded(self, inventory: Inventory) -> Inventory:
        """The inventory of the same words once their rare morphs are cut."""
        counts: Counter[tuple[str, int]] = Counter()
        for (morph, place), count in inventory.counts.items():
            for piece in self.pieces(morph, place):
                counts[piece] += count
        return Inventory(dict(counts))

    def _cuts_in(self, morph: str) -> Cuts:
        if morph not in self._inner_cuts:
            self._inner_cuts[morph] = cheapest_cuts(
                morph, self._graphemes, lambda start, end: self._costs.get(morph[start:end])
            )
        return self._inner_cuts[morph]
