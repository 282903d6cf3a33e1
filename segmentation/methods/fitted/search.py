"""A beam search in each word for the morphs that a trigram model finds likeliest."""

from typing import NamedTuple

import numpy as np

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids, Mask, Offsets
from segmentation.methods.fitted.trigrams import EDGE, Trigrams, follow
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.morph_trie import NO_MORPH, ROOT, Edges, may_go_on, slot_after

_HYPOTHESES = 12
_BEAM = 7.0
_UNKNOWN_COST = 1e6


class _Beams(NamedTuple):
    """The hypotheses that end at each place of a word."""

    sizes: Offsets
    states: Offsets
    costs: Floats
    links: Offsets
    """The place and the slot of the hypothesis that each one extends."""


def cheapest_starts(batch: WordBatch, edges: Edges, model: Trigrams) -> Mask:
    """Where the morphs start. A grapheme that is no morph stands alone."""
    starts, atom_starts = np.zeros(len(batch.codes), np.bool_), np.append(batch.atom_starts, True)

    def cut_block(offsets: Offsets) -> None:
        cells = (int(np.diff(offsets).max()) + 1, _HYPOTHESES)
        states, links = np.zeros((2, *cells), np.int64)
        beams = _Beams(np.zeros(cells[0], np.int64), states, np.zeros(cells), links)
        _cut_words(model, edges, batch.codes, offsets, atom_starts, beams, starts)

    batch.in_threads(cut_block)
    return starts


@lean_kernel
def _cut_words(
    model: Trigrams,
    edges: Edges,
    codes: Ids,
    offsets: Offsets,
    atom_starts: Mask,
    beams: _Beams,
    starts: Mask,
) -> None:
    sizes, states, costs, links = beams
    for word in range(len(offsets) - 1):
        first, length = offsets[word], offsets[word + 1] - offsets[word]
        for place in range(length + 1):
            sizes[place] = 0
        sizes[0], states[0, 0], costs[0, 0] = 1, EDGE, 0
        for start in range(length):
            if not sizes[start]:
                continue
            limit = costs[start, _cheapest(beams, start)] + _BEAM
            node, in_trie, one_atom = ROOT, True, True
            for end in range(start + 1, length + 1):
                morph = NO_MORPH
                if in_trie:
                    node, _ = slot_after(edges, node, codes[first + end - 1])
                    morph = edges[node]["morph"]
                    in_trie = end < length and may_go_on(edges, node, codes[first + end])
                if atom_starts[first + end]:
                    if morph != NO_MORPH or one_atom:
                        _extend(model, beams, start, end, morph, limit)
                    if not in_trie:
                        break
                    one_atom = False
        for slot in range(sizes[length]):
            costs[length, slot] += follow(model, states[length, slot], EDGE)[0]
        end, slot = length, _cheapest(beams, length)
        while end:
            end, slot = divmod(links[end, slot], _HYPOTHESES)
            starts[first + end] = True


@lean_kernel
def _extend(model: Trigrams, beams: _Beams, start: int, end: int, morph: int, limit: float) -> None:
    """Add a morph to each hypothesis within the limit. Of two in one state, the cheaper stays."""
    sizes, states, costs, links = beams
    for before in range(sizes[start]):
        if costs[start, before] > limit:
            continue
        cost, state = _UNKNOWN_COST, len(model.morph)
        if morph != NO_MORPH:
            cost, state = follow(model, states[start, before], morph)
        cost, slot = cost + costs[start, before], 0
        while slot < sizes[end] and states[end, slot] != state:
            slot += 1
        if slot == _HYPOTHESES:
            slot = _dearest(beams, end)
        if slot == sizes[end] or cost < costs[end, slot]:
            states[end, slot], costs[end, slot] = state, cost
            links[end, slot] = start * _HYPOTHESES + before
            sizes[end] = max(sizes[end], slot + 1)


@lean_kernel
def _cheapest(beams: _Beams, place: int) -> int:
    best = 0
    for slot in range(1, beams.sizes[place]):
        best = slot if beams.costs[place, slot] < beams.costs[place, best] else best
    return best


@lean_kernel
def _dearest(beams: _Beams, place: int) -> int:
    worst = 0
    for slot in range(1, beams.sizes[place]):
        worst = slot if beams.costs[place, slot] > beams.costs[place, worst] else worst
    return worst
