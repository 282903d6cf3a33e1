"""Choosing the cheapest split of many strings, without changing the model. Threads share this.

A string is priced as if all its uses were first taken out of the model. A token, a morph and each
atom of a morph have fixed prices meanwhile, so the cost of an analysis is a sum over its morphs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.intrinsics import prefetch, take_ticket
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats, Offsets
from segmentation.methods.morfessor.baseline.cost import ZERO, count_cost
from segmentation.methods.morfessor.baseline.nodes import (
    MAX_ATOMS,
    Hashes,
    Numbers,
    extended,
    fetch_node,
    fetch_sieve,
    fetch_slot,
    find,
    list_morphs,
    may_hold,
    signed,
    suffix_key,
)
from segmentation.methods.morfessor.baseline.splitting import KEEP, Model, Splits, annotated_uses

_TIE = 1e-7
_NO_BOUND = 1e30
_LEFT, _RIGHT = 1, 2
_NODES_A_TICKET = 64


class Notes(NamedTuple):
    """What one thread knows of the string in hand."""

    hashes: Hashes
    """The hash of each prefix."""
    spelling: Floats
    """The price of the atoms of each prefix."""
    halves: NDArray[np.uint8]
    """For each cut, which halves the model may have."""
    cuts: NDArray[np.uint8]
    """The cuts that may be the cheapest."""
    own: Numbers
    """Its present morphs."""
    stack: Numbers


class _String(NamedTuple):
    uses: int
    size: int
    morphs: int
    new_morph: float
    """What a new morph with as many uses costs, but for its atoms."""
    least: float
    """No half that the model has can cost less."""


def new_notes() -> Notes:
    """Space for one thread."""
    return Notes(*(np.zeros(MAX_ATOMS + 1, kind) for kind in ("u8", "f8", "u1", "u1", "u4", "u4")))


@lean_kernel
def _uses_cost(model: Model, before: int, uses: int, annotated: int) -> Any:
    """What more uses of a morph cost."""
    totals = model.totals[0]
    cost = count_cost(model.logs, totals, before + uses, annotated) + uses * totals["token_price"]
    return cost - count_cost(model.logs, totals, before, annotated)


@lean_kernel
def _half_cost(
    model: Model, notes: Notes, string: _String, number: Any, start: int, limit: float
) -> Any:
    """What the morphs of a node cost, or any figure above `limit` if they cost more than that."""
    nodes, cost, depth = model.table.nodes, 0.0, 0
    while True:
        while nodes[number]["left"]:
            notes.stack[np.uint64(depth)] = nodes[number]["right"]
            depth += 1
            number = nodes[number]["left"]
        others, end = nodes[number]["count"], start + nodes[number]["size"]
        for place in range(string.morphs):
            others -= string.uses * (notes.own[place] == number)
        spelling = notes.spelling[np.uint64(end)] - notes.spelling[np.uint64(start)]
        cost += _uses_cost(model, others, string.uses, annotated_uses(model, number))
        cost += (others == 0) * (model.totals[0]["morph_price"] + spelling)
        if depth == 0 or cost > limit:
            return cost
        start, depth = end, depth - 1
        number = notes.stack[np.uint64(depth)]


@lean_kernel
def _new_halves_cost(notes: Notes, string: _String, cut: int, left: Any, right: Any) -> Any:
    """What those halves cost that the model lacks."""
    before, whole = notes.spelling[np.uint64(cut)], notes.spelling[np.uint64(string.size)]
    cost = (left == 0) * (string.new_morph + before)
    return cost + (right == 0) * (string.new_morph + whole - before)


@lean_kernel
def _split_cost(
    model: Model, notes: Notes, string: _String, cut: int, left: Any, right: Any, limit: float
) -> Any:
    """The cost of a split into these nodes; 0 stands for a new morph. `limit` is as above."""
    cost, limit = _new_halves_cost(notes, string, cut, left, right), limit - string.least
    if right:
        cost += _half_cost(model, notes, string, right, cut, limit - cost)
    if left and cost <= limit:
        cost += _half_cost(model, notes, string, left, ZERO, limit - cost)
    return cost


@lean_kernel
def _take_up(model: Model, notes: Notes, number: Any) -> _String:
    """Fill the notes for a string."""
    table, totals = model.table, model.totals[0]
    node = table.nodes[number]
    uses, size, key, spelling = node["count"], signed(node["size"]), np.uint64(0), 0.0
    for place in range(size):
        atom = model.atoms[np.uint64(node["start"] + place)]
        key, spelling = extended(key, atom), spelling + model.atom_prices[np.uint32(atom)]
        notes.hashes[place + 1], notes.spelling[place + 1] = key, spelling
        rest = suffix_key(node["key"], key, size - place - 1)
        notes.halves[place + 1] = _LEFT * may_hold(table, key) + _RIGHT * may_hold(table, rest)
    # What only this string uses would go with it. For a morph, `_half_cost` sees to that.
    half = table.nodes[node["left"]]
    while half["left"] and half["count"] == uses:
        notes.halves[half["size"]] &= _RIGHT
        half = table.nodes[half["left"]]
    half = table.nodes[node["right"]]
    while half["left"] and half["count"] == uses:
        notes.halves[size - half["size"]] &= _LEFT
        half = table.nodes[half["right"]]
    return _String(
        uses,
        size,
        list_morphs(table.nodes, number, notes.own, notes.stack),
        _uses_cost(model, ZERO, uses, ZERO) + totals["morph_price"],
        -_NO_BOUND if totals["annotated_words"] else 0.0,
    )


@lean_kernel
def _best_split(model: Model, notes: Notes, number: Any) -> int:
    """The size of the left half, 0 for no split, or `KEEP`. Ties go to the rightmost cut."""
    table, node, string = model.table, model.table.nodes[number], _take_up(model, notes, number)
    size, morph_price = string.size, model.totals[0]["morph_price"]
    best, split = _uses_cost(model, ZERO, string.uses, annotated_uses(model, number)), 0
    best += morph_price + notes.spelling[size]
    present = signed(table.nodes[node["left"]]["size"])
    if present:
        left = node["left"] if notes.halves[present] & _LEFT else np.uint32(0)
        right = node["right"] if notes.halves[present] & _RIGHT else np.uint32(0)
        cost = _split_cost(model, notes, string, present, left, right, best + _TIE)
        if cost <= best + _TIE:
            best, split = cost, present
    middle = notes.hashes[size >> 1]
    if size & 1 == 0 and suffix_key(node["key"], middle, size >> 1) == middle:
        cost = _uses_cost(model, ZERO, 2 * string.uses, ZERO) + morph_price
        cost += notes.spelling[size >> 1]
        if cost < best:
            best, split = cost, size >> 1
    # Few cuts can beat the present one, and these are found without a branch.
    open_cuts = 0
    for cut in range(1, size):
        halves = notes.halves[cut]
        least = _new_halves_cost(notes, string, cut, halves & _LEFT, halves & _RIGHT)
        notes.cuts[np.uint64(open_cuts)] = cut
        open_cuts += (least + string.least <= best + _TIE) & (cut != present)
    for place in range(open_cuts):
        cut = signed(notes.cuts[place])
        fetch_slot(table, notes.hashes[cut])
        fetch_slot(table, suffix_key(node["key"], notes.hashes[cut], size - cut))
    for place in range(open_cuts):
        cut = signed(notes.cuts[place])
        fetch_node(table, notes.hashes[cut])
        fetch_node(table, suffix_key(node["key"], notes.hashes[cut], size - cut))
    for place in range(open_cuts):
        cut, left, right = signed(notes.cuts[place]), np.uint32(0), np.uint32(0)
        if notes.halves[cut] & _LEFT:
            left = find(table, notes.hashes[cut], cut)
        if notes.halves[cut] & _RIGHT:
            right = find(table, suffix_key(node["key"], notes.hashes[cut], size - cut), size - cut)
        cost = _split_cost(model, notes, string, cut, left, right, best + _TIE)
        if cost < best - _TIE or (cost <= best + _TIE and cut > split):
            best, split = cost, cut
    return KEEP if split == present else split


@lean_kernel
def _fetch_ahead(model: Model, numbers: Numbers, place: int) -> None:
    """Each of the coming nodes gets what the loads of the last call lead to."""
    nodes, last = model.table.nodes, len(numbers) - 1
    prefetch(nodes, numbers[min(place + 5, last)])
    node = nodes[numbers[min(place + 3, last)]]
    prefetch(model.atoms, node["start"])
    prefetch(nodes, node["left"])
    prefetch(nodes, node["right"])
    node, key = nodes[numbers[min(place + 1, last)]], np.uint64(0)
    for half in (nodes[node["left"]], nodes[node["right"]]):
        prefetch(nodes, half["left"])
        prefetch(nodes, half["right"])
    for cut in range(1, node["size"]):
        key = extended(key, model.atoms[np.uint64(node["start"] + cut - 1)])
        fetch_sieve(model.table, key)
        fetch_sieve(model.table, suffix_key(node["key"], key, node["size"] - cut))


@lean_kernel
def propose(model: Model, notes: Notes, numbers: Numbers, splits: Splits, tickets: Offsets) -> None:
    """Fill `splits` for these nodes, together with all threads that have the same `tickets`."""
    while True:
        first = _NODES_A_TICKET * take_ticket(tickets)
        if first >= len(numbers):
            return
        for place in range(first, min(first + _NODES_A_TICKET, len(numbers))):
            _fetch_ahead(model, numbers, place)
            node, splits[place] = model.table.nodes[numbers[place]], KEEP
            if node["count"] and node["size"] > 1:
                splits[place] = _best_split(model, notes, numbers[place])
