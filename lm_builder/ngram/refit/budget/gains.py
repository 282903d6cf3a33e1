"""How much each n-gram of some text would add to a model, in steps that fit a byte.

A row holds a unit and then those before it, nearest first, with `<s>` repeated to fill it. Rows
are grouped by ever longer contexts, and each carries its unit's probability in the context so far.
"""

import math

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import SENTENCE_START_ID
from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.tokens import Floats, Ids, Offsets
from lm_builder.ngram.refit.budget.limits import RANKS, RECURRING

Rows = NDArray[np.uint32]

_RANKS_A_NAT = 8 / math.log(2)
_LEAST_GAIN = 2.0**-8
_DISCOUNT = 0.75
_FOUND = np.dtype([("row", np.int32), ("length", np.uint8), ("rank", np.uint8)], align=True)


def ranked_ngrams(
    rows: Rows, weights: Offsets, chances: Floats, depth: int, least_rank: int, units: int
) -> tuple[Ids, Offsets, Offsets]:
    """The n-grams whose contexts hold at least `depth` units, from the lowest rank up.

    Each is listed as its length and its units. Also gives where each rank starts in that list,
    and how many n-grams it has. `chances` are left as they are in each row's longest context.
    """
    found = np.empty(len(rows) * (rows.shape[1] - depth) + 1, _FOUND)
    found = found[: _rank(rows, weights, chances, depth, least_rank, units, found)]
    return _listed(rows, found)


@kernel
def _rank(
    rows: Rows,
    weights: Offsets,
    chances: Floats,
    first_depth: int,
    least_rank: int,
    units: int,
    found: NDArray[np.void],
) -> int:
    places, moved = np.arange(len(rows), dtype=np.uint32), np.empty(len(rows), np.uint32)
    counts, chance_of = np.zeros(units, np.int64), np.empty(units)
    first_rows, seen = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    # The groups that wait never overlap. Each has a range, a depth, and its parent's size.
    starts, ends, depths, parent_totals = np.empty((4, len(rows) + 1), np.int32)
    starts[0], ends[0], depths[0], parent_totals[0] = 0, len(rows), first_depth - 1, RECURRING
    groups, size = 1, 0
    while groups:
        groups -= 1
        start, end, depth = starts[groups], ends[groups], depths[groups]
        total = RECURRING
        if depth >= first_depth:
            total = types = 0
            for row in places[start:end]:
                first_rows[types] = row
                types += counts[rows[row, 0]] == 0
                counts[rows[row, 0]] += weights[row]
                total += weights[row]
            passed_down = _DISCOUNT * types / total
            for row in first_rows[:types]:
                unit = rows[row, 0]
                chance_of[unit] = (counts[unit] - _DISCOUNT) / total + passed_down * chances[row]
                rank = parent_totals[groups] - 1
                if total > 1:
                    rank = _rank_of_gain(total, chance_of[unit], chances[row], passed_down)
                found[size]["row"], found[size]["rank"] = row, rank
                found[size]["length"] = depth + 1
                size += rank >= least_rank
                counts[unit] = 0
            for row in places[start:end]:
                chances[row] = chance_of[rows[row, 0]]
            if depth + 1 == rows.shape[1] or rows[places[start], depth] == SENTENCE_START_ID:
                continue
        parts = 0
        for row in places[start:end]:
            seen[parts] = rows[row, depth + 1]
            parts += counts[seen[parts]] == 0
            counts[rows[row, depth + 1]] += 1
        keeps_single = least_rank <= min(total, RECURRING) - 1 or depth < first_depth
        cursor = start
        for unit in seen[:parts]:
            if counts[unit] > 1 or keeps_single:
                starts[groups], ends[groups] = cursor, cursor + counts[unit]
                depths[groups], parent_totals[groups] = depth + 1, min(total, RECURRING)
                groups += 1
            counts[unit], cursor = cursor, cursor + counts[unit]
        for row in places[start:end]:
            moved[counts[rows[row, depth + 1]]] = row
            counts[rows[row, depth + 1]] += 1
        for place in range(start, end):
            places[place] = moved[place]
        for unit in seen[:parts]:
            counts[unit] = 0
    return size


@inline_kernel
def _rank_of_gain(total: int, chance: float, shorter_chance: float, passed_down: float) -> int:
    """The gain is the nats lost on a text of this length if the unit had to back off."""
    backed_off = shorter_chance * passed_down
    gain = total * (chance * math.log(chance / backed_off) - chance + backed_off)
    steps = math.log(max(gain, _LEAST_GAIN) / _LEAST_GAIN) * _RANKS_A_NAT
    return min(RECURRING + int(steps), RANKS - 1)


@kernel
def _listed(rows: Rows, found: NDArray[np.void]) -> tuple[Ids, Offsets, Offsets]:
    ngrams, starts = np.zeros(RANKS, np.int64), np.zeros(RANKS + 1, np.int64)
    for ngram in found:
        ngrams[ngram["rank"]] += 1
        starts[ngram["rank"] + 1] += ngram["length"] + 1
    starts = np.cumsum(starts)
    listed, cursors = np.empty(starts[-1], np.int32), starts.copy()
    for ngram in found:
        first, length = cursors[ngram["rank"]], int(ngram["length"])
        listed[first] = length
        for age in range(length):
            listed[first + length - age] = rows[ngram["row"], age]
        cursors[ngram["rank"]] += length + 1
    return listed, starts, ngrams
