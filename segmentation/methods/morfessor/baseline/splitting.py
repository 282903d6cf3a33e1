"""The model in training, and all that changes it. One thread does this.

Training sees *parts*: words after their forced splits, as spans of one array of atoms.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.intrinsics import prefetch
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids, Offsets
from segmentation.methods.morfessor.baseline.cost import (
    ONE,
    ZERO,
    count_cost,
    fixed_cost,
    n_log_n,
    size_cost,
)
from segmentation.methods.morfessor.baseline.nodes import (
    NodeTable,
    Numbers,
    Records,
    claim,
    key_of,
    list_morphs,
    signed,
    suffix_key,
)

Splits = NDArray[np.int8]
"""For each node of a batch: the size of its left half, 0 to make it a morph, or `KEEP`."""
KEEP = -1
_SPANS_AHEAD = 8


class Model(NamedTuple):
    """All that training changes, and scratch space."""

    table: NodeTable
    totals: Records
    atoms: Ids
    atom_counts: Offsets
    """How often each atom occurs in the lexicon."""
    atom_prices: Floats
    logs: Floats
    stack: Numbers


@lean_kernel
def annotated_uses(model: Model, number: Any) -> Any:
    """How often the annotations use a node as a morph."""
    return signed(model.table.annotated[number] if model.totals[0]["annotated_words"] else 0)


@lean_kernel
def _change_count(model: Model, number: Any, change: int) -> None:
    """Change the count of a node and of all that it splits into."""
    totals, depth = model.totals[0], 1
    model.stack[0] = number
    while depth:
        depth -= 1
        node = model.table.nodes[model.stack[depth]]
        before = node["count"]
        node["count"] = before + change
        if node["left"]:
            model.stack[depth], model.stack[depth + 1] = node["left"], node["right"]
            depth += 2
            if before + change == 0:
                node["left"] = node["right"] = 0
            continue
        totals["tokens"] += change
        if before == 0 or before + change == 0:
            step = 1 if before == 0 else -1
            totals["morphs"] += step
            totals["lexicon_atoms"] += step * node["size"]
            for place in range(node["start"], node["start"] + node["size"]):
                model.atom_counts[np.uint32(model.atoms[place])] += step


@lean_kernel
def _resplit(model: Model, number: Any, split: int) -> None:
    """Give a node another split, in all its uses."""
    table, node = model.table, model.table.nodes[number]
    count = node["count"]
    _change_count(model, number, -count)
    if split:
        start, rest = signed(node["start"]), node["size"] - split
        left_key = key_of(model.atoms, start, split)
        node["left"] = claim(table, left_key, start, split)
        node["right"] = claim(table, suffix_key(node["key"], left_key, rest), start + split, rest)
    _change_count(model, number, count)


@lean_kernel
def resplit_all(model: Model, numbers: Numbers, splits: Splits, halves: Numbers) -> int:
    """Carry out the splits of these nodes. Lists each of their new halves once, and counts them."""
    nodes, listed = model.table.nodes, 0
    for place in range(len(splits)):
        ahead = min(place + _SPANS_AHEAD, len(splits) - 1)
        if splits[ahead] != KEEP:
            prefetch(model.atoms, nodes[numbers[ahead]]["start"])
        node = nodes[numbers[place]]
        if splits[place] == KEEP or not node["count"]:
            continue
        _resplit(model, numbers[place], signed(splits[place]))
        for half in (node["left"], node["right"]):
            halves[listed] = half
            listed += (nodes[half]["size"] > 1) & (nodes[half]["listed"] == 0)
            nodes[half]["listed"] = 1
    for half in halves[:listed]:
        nodes[half]["listed"] = 0
    return listed


@lean_kernel
def set_prices(model: Model) -> None:
    """Note what one more token, morph and atom cost as the model now is."""
    totals, logs = model.totals[0], model.logs
    now = size_cost(logs, totals, ZERO, ZERO, ZERO)
    with_token = size_cost(logs, totals, ONE, ZERO, ZERO)
    totals["token_price"] = with_token - now
    totals["morph_price"] = size_cost(logs, totals, ONE, ONE, ZERO) - with_token
    any_atom = size_cost(logs, totals, ZERO, ZERO, ONE) - now
    for atom in range(len(model.atom_counts)):
        count = model.atom_counts[atom]
        model.atom_prices[atom] = any_atom + n_log_n(logs, count - 1) - n_log_n(logs, count)


@lean_kernel
def add_spans(
    model: Model, starts: Offsets, sizes: Offsets, counts: Offsets, numbers: Numbers
) -> None:
    """Find or make the node of each span, and add to its count."""
    for span in range(len(numbers)):
        prefetch(model.atoms, starts[min(span + _SPANS_AHEAD, len(numbers) - 1)])
        key = key_of(model.atoms, starts[span], sizes[span])
        numbers[span] = claim(model.table, key, starts[span], sizes[span])
        if counts[span]:
            _change_count(model, numbers[span], counts[span])


@lean_kernel
def mark_morphs(
    model: Model, numbers: Numbers, starts: Offsets, morphs: Numbers, flags: NDArray[np.bool_]
) -> None:
    """Flag each atom at which a morph starts, given the node and the first atom of each part."""
    for part in range(len(numbers)):
        start = starts[part]
        for place in range(list_morphs(model.table.nodes, numbers[part], morphs, model.stack)):
            flags[start] = True
            start += model.table.nodes[morphs[place]]["size"]


@lean_kernel
def total_cost(model: Model) -> Any:
    """The cost of the model, summed afresh."""
    totals, nodes = model.totals[0], model.table.nodes
    cost = fixed_cost(model.logs, totals) + size_cost(model.logs, totals, ZERO, ZERO, ZERO)
    for number in range(model.table.filled[0]):
        count = nodes[number]["count"] * (nodes[number]["left"] == 0)
        cost += count_cost(model.logs, totals, count, annotated_uses(model, np.uint32(number)))
    for count in model.atom_counts:
        cost -= n_log_n(model.logs, count)
    return cost
