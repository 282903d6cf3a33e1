"""Recursive splitting, compiled. A candidate split is priced without changing the model.

Training sees *parts*: words after their forced splits, as spans of one array of atoms.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids, Offsets
from segmentation.methods.morfessor.baseline.cost import count_cost, fixed_cost, n_log_n, size_cost
from segmentation.methods.morfessor.baseline.nodes import (
    MAX_ATOMS,
    Hashes,
    Records,
    find_slot,
    hash_atoms,
    span_key,
    tag_of,
    touch,
)

_TIE = 1e-7
# Numba compiles a function anew for each literal argument, but not for a NumPy scalar.
_ZERO: Any = np.int64(0)
_ONE: Any = np.int64(1)


class SplittingState(NamedTuple):
    """All that training changes, and its scratch space."""

    tags: NDArray[np.uint8]
    nodes: Records
    totals: Records
    atom_counts: Offsets
    logs: Floats
    hashes: Hashes
    """The hash of each prefix of the part in hand."""
    ends: Offsets
    """A stack of the ends of spans still to visit, left to right."""
    leaves: NDArray[np.uint64]
    """The slots of the morphs of a candidate split."""
    spelling: Floats
    """By length, in turn for a prefix and a suffix: the cost of its atoms as a new morph."""


def scratch() -> tuple[Hashes, Offsets, NDArray[np.uint64], Floats]:
    """The last four fields of a `Model`."""
    size = MAX_ATOMS + 1
    return np.zeros(size, "u8"), np.zeros(size, "i8"), np.zeros(size, "u8"), np.zeros(2 * size)


@lean_kernel
def _slot(model: SplittingState, start: int, end: int) -> Any:
    return find_slot(model.tags, model.nodes, span_key(model.hashes, start, end), end - start)


@lean_kernel
def _claim(model: SplittingState, start: int, end: int) -> Any:
    """The slot of a span, filled if it was free."""
    slot = _slot(model, start, end)
    if not model.tags[slot]:
        key = span_key(model.hashes, start, end)
        model.tags[slot] = tag_of(key)
        model.nodes[slot]["key"] = key
        model.nodes[slot]["length"] = end - start
        model.totals[0]["filled_slots"] += 1
    return slot


@lean_kernel
def _change_count(model: SplittingState, atoms: Ids, start: int, end: int, change: int) -> None:
    """Change the count of a span and of all that it splits into."""
    totals = model.totals[0]
    model.ends[0], depth = end, 0
    while depth >= 0:
        end = model.ends[depth]
        node = model.nodes[_claim(model, start, end)]
        before, split = node["count"], node["split"]
        node["count"] = before + change
        if before + change == 0:
            node["split"] = 0
        if split:
            depth += 1
            model.ends[depth] = start + split
            continue
        totals["tokens"] += change
        if before == 0 or before + change == 0:
            step = 1 if before == 0 else -1
            totals["morphs"] += step
            totals["lexicon_atoms"] += step * (end - start)
            for place in range(start, end):
                model.atom_counts[atoms[place]] += step
        start = end
        depth -= 1


@lean_kernel
def _price_spellings(model: SplittingState, atoms: Ids, start: int, end: int) -> None:
    """Note what spelling each prefix, and each suffix, as a new morph does to the atoms' term."""
    counts, cost = model.atom_counts, 0.0
    for place in range(start, end):
        atom = np.uint32(atoms[place])
        cost += n_log_n(model.logs, counts[atom]) - n_log_n(model.logs, counts[atom] + 1)
        counts[atom] += 1
        model.spelling[2 * (place + 1 - start)] = cost
    # Taking the atoms away again from the left leaves each suffix in turn.
    for place in range(start, end):
        model.spelling[2 * (end - place) + 1] = cost
        atom = np.uint32(atoms[place])
        counts[atom] -= 1
        cost -= n_log_n(model.logs, counts[atom]) - n_log_n(model.logs, counts[atom] + 1)


@lean_kernel
def _try_morphs(
    model: SplittingState, slot: Any, start: int, end: int, count: int, leaves: int
) -> tuple[float, int]:
    """Add `count` to each morph of a known span, listing them in `model.leaves` to undo it."""
    totals, cost = model.totals[0], 0.0
    model.ends[0], depth = end, 0
    while True:
        node = model.nodes[slot]
        if node["split"]:
            depth += 1
            model.ends[depth] = start + node["split"]
        else:
            cost -= count_cost(model.logs, totals, node["count"], node["annotated"])
            node["count"] += count
            cost += count_cost(model.logs, totals, node["count"], node["annotated"])
            model.leaves[leaves] = slot
            leaves += 1
            start = model.ends[depth]
            depth -= 1
            if depth < 0:
                return cost, leaves
        slot = _slot(model, start, model.ends[depth])


@lean_kernel
def _new_morph_cost(model: SplittingState, slot: Any, count: int) -> Any:
    totals = model.totals[0]
    annotated = model.nodes[slot]["annotated"] if model.tags[slot] else 0
    return count_cost(model.logs, totals, count, annotated) - count_cost(
        model.logs, totals, _ZERO, annotated
    )


@lean_kernel
def _split_cost(model: SplittingState, start: int, cut: int, end: int, count: int) -> Any:
    """The cost, less a constant, of the model with both halves of a removed span added."""
    totals = model.totals[0]
    left, right = _slot(model, start, cut), _slot(model, cut, end)
    left_known = model.tags[left] != 0 and model.nodes[left]["count"] > 0
    right_known = model.tags[right] != 0 and model.nodes[right]["count"] > 0
    if not left_known and not right_known:
        if span_key(model.hashes, start, cut) == span_key(model.hashes, cut, end):
            cost = _new_morph_cost(model, left, 2 * count) + model.spelling[2 * (cut - start)]
            return cost + size_cost(model.logs, totals, 2 * count, _ONE, cut - start)
        cost = _new_morph_cost(model, left, count) + _new_morph_cost(model, right, count)
        cost += model.spelling[2 * (end - start)]
        return cost + size_cost(model.logs, totals, 2 * count, 2 * _ONE, end - start)
    leaves = new_atoms = _ZERO
    if left_known:
        cost, leaves = _try_morphs(model, left, start, cut, count, leaves)
    else:
        new_atoms = cut - start
        cost = _new_morph_cost(model, left, count) + model.spelling[2 * new_atoms]
    if right_known:
        right_cost, leaves = _try_morphs(model, right, cut, end, count, leaves)
    else:
        new_atoms = end - cut
        right_cost = _new_morph_cost(model, right, count) + model.spelling[2 * new_atoms + 1]
    for leaf in range(leaves):
        model.nodes[model.leaves[leaf]]["count"] -= count
    new_morphs = 1 if new_atoms else 0
    tokens = (leaves + new_morphs) * count
    return cost + right_cost + size_cost(model.logs, totals, tokens, new_morphs, new_atoms)


@lean_kernel
def _resplit(model: SplittingState, atoms: Ids, start: int, end: int) -> int:
    """Give a span its cheapest split, in all its uses. Ties go to the rightmost cut."""
    slot = _slot(model, start, end)
    count = model.nodes[slot]["count"]
    _change_count(model, atoms, start, end, -count)
    _price_spellings(model, atoms, start, end)
    best = _new_morph_cost(model, slot, count) + model.spelling[2 * (end - start)]
    best += size_cost(model.logs, model.totals[0], count, _ONE, end - start)
    split = 0
    for cut in range(start + 1, end):
        cost = _split_cost(model, start, cut, end, count)
        if cost <= best + _TIE:
            best, split = cost, cut - start
    model.nodes[slot]["split"] = split
    _change_count(model, atoms, start, end, count)
    return split


@lean_kernel
def _warm_cache(model: SplittingState, length: int, atoms: Ids, next_part: int) -> None:
    """Fetch this part's halves and the next part's atoms at once, not one after another."""
    total = atoms[next_part] + touch(model.tags, model.nodes, model.hashes[length])
    for cut in range(1, length):
        total += touch(model.tags, model.nodes, model.hashes[cut])
        total += touch(model.tags, model.nodes, span_key(model.hashes, cut, length))
    model.leaves[0] = total  # A result that nothing used would be optimised away.


@lean_kernel
def optimize_parts(
    model: SplittingState, atoms: Ids, starts: Offsets, ends: Offsets, stack: Offsets
) -> int:
    """Resplit each part and then its halves. Returns how many were done before room ran out."""
    for part in range(len(starts)):
        if 5 * model.totals[0]["filled_slots"] > 3 * len(model.tags):
            return part
        word = atoms[starts[part] : ends[part]]
        hash_atoms(word, model.hashes)
        _warm_cache(model, len(word), atoms, starts[min(part + 1, len(starts) - 1)])
        start = depth = _ZERO
        stack[0] = len(word)
        while depth >= 0:
            end = stack[depth]
            split = _resplit(model, word, start, end) if end - start > 1 else 0
            if split:
                depth += 1
                stack[depth] = start + split
            else:
                start = end
                depth -= 1
    return len(starts)


@lean_kernel
def add_parts(model: SplittingState, atoms: Ids, bounds: Offsets, counts: Offsets) -> None:
    """Add each part whole."""
    for part in range(len(counts)):
        word = atoms[bounds[part] : bounds[part + 1]]
        hash_atoms(word, model.hashes)
        _change_count(model, word, _ZERO, len(word), counts[part])


@lean_kernel
def claim_spans(
    model: SplittingState, atoms: Ids, starts: Offsets, ends: Offsets, slots: Offsets
) -> None:
    """Find or make the node of each span."""
    for span in range(len(slots)):
        morph = atoms[starts[span] : ends[span]]
        hash_atoms(morph, model.hashes)
        slots[span] = _claim(model, _ZERO, len(morph))


@lean_kernel
def mark_morphs(
    model: SplittingState, atoms: Ids, bounds: Offsets, starts: NDArray[np.bool_]
) -> None:
    """Flag each atom at which a morph starts."""
    for part in range(len(bounds) - 1):
        word = atoms[bounds[part] : bounds[part + 1]]
        hash_atoms(word, model.hashes)
        start = depth = _ZERO
        model.ends[0] = len(word)
        while depth >= 0:
            split = model.nodes[_slot(model, start, model.ends[depth])]["split"]
            if split:
                depth += 1
                model.ends[depth] = start + split
            else:
                starts[bounds[part] + start] = True
                start = model.ends[depth]
                depth -= 1


@lean_kernel
def total_cost(model: SplittingState) -> Any:
    """The cost of the model, summed afresh."""
    totals = model.totals[0]
    cost = fixed_cost(model.logs, totals) + size_cost(model.logs, totals, _ZERO, _ZERO, _ZERO)
    for slot in range(len(model.tags)):
        node = model.nodes[slot]
        cost += count_cost(
            model.logs, totals, 0 if node["split"] else node["count"], node["annotated"]
        )
    for count in model.atom_counts:
        cost -= n_log_n(model.logs, count)
    return cost
