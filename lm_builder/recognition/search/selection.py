"""The second half of a frame: which candidates stay."""

import math

import numpy as np

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats
from lm_builder.models.text_scorer.prefix_mass import Records
from lm_builder.recognition.search.expansion import find_slot, future_key, start_round
from lm_builder.recognition.search.records import NONE, Record, Room

_CROWDED_SHARE = 8
_MERGING_PERIOD = 256
"""Merging loses a little of a text's probability, so it waits until an eighth of the beam is
taken. It also happens once in so many frames, which lets a long stream settle."""
_DOUBTFUL_LOSS = 8.0
_WIDTH_MARGIN = 1.0


@lean_kernel
def select(room: Room, is_last: bool) -> None:
    """Make the best candidates the hypotheses, with the very best first."""
    status, candidates = room.status[0], room.candidates
    count = 0
    for number in range(status.candidates):
        if candidates[number].score >= status.threshold:
            candidates[count] = candidates[number]
            _record_token(room, candidates[count])
            count += 1
    is_due = status.frame >= status.next_merging
    if is_due:
        status.next_merging = status.frame + _MERGING_PERIOD
    if is_last or is_due or count * _CROWDED_SHARE > status.max_active:
        count = _merge_alike(room, count, is_last)
    best = 0
    for number in range(count):
        room.scores[number] = candidates[number].score
        best = number if candidates[number].score > candidates[best].score else best
    cutoff, status.frame_width = -math.inf, min(status.frame_width + _WIDTH_MARGIN, status.width)
    if count > status.max_active:
        cutoff = _nth_highest(room.scores, count, status.max_active)
        status.frame_width = min(candidates[best].score - cutoff + _WIDTH_MARGIN, status.width)
    room.hypotheses[0] = candidates[best]
    status.hypotheses = 1
    for number in range(count):
        if number != best and candidates[number].score > cutoff:
            room.hypotheses[status.hypotheses] = candidates[number]
            status.hypotheses += 1


@lean_kernel
def keep_all(room: Room, heard: float) -> None:
    """The short way through a frame that adds the same to every hypothesis."""
    status = room.status[0]
    status.frame_width = min(status.frame_width + _WIDTH_MARGIN, status.width)
    for number in range(status.hypotheses):
        room.hypotheses[number].score += heard


@lean_kernel
def _record_token(room: Room, candidate: Record) -> None:
    if candidate.is_new:
        step = _add_step(room, candidate)
        step.entry, step.frame = candidate.entry, room.status[0].frame
        candidate.entry, candidate.is_new, candidate.sounded = NONE, False, step.frame


@lean_kernel
def _add_step(room: Room, hypothesis: Record) -> Record:
    status = room.status[0]
    step = room.steps[status.steps]
    step.parent, step.sounded_before = hypothesis.step, hypothesis.sounded
    step.entry, step.frame, step.rival, step.doubt = NONE, NONE, NONE, 0
    hypothesis.step = status.steps
    status.steps += 1
    return step


@lean_kernel
def _merge_alike(room: Room, count: int, are_all_alike: bool) -> int:
    """Of the texts whose likeliest cuts have the same future, keep the best. Returns how many."""
    candidates, cuts = room.candidates, room.pool.records
    start_round(room)
    kept = 0
    for number in range(count):
        key = 0
        if not are_all_alike:
            state = candidates[number].state
            if cuts[state].context:
                key = np.int64(cuts[state + 1].context) << 32 | cuts[state + 1].prefix
            key = future_key(2 * key + cuts[state].prefix + 2 * (key > 0), candidates[number])
        slot = find_slot(room, key)
        if slot.index == NONE:
            slot.index = kept
            candidates[kept] = candidates[number]
            kept += 1
        elif candidates[number].score > candidates[slot.index].score:
            _note_rival(room, candidates[number], candidates[slot.index])
            candidates[slot.index] = candidates[number]
        else:
            _note_rival(room, candidates[slot.index], candidates[number])
    return kept


@lean_kernel
def _note_rival(room: Room, winner: Record, loser: Record) -> None:
    """Remember a loser: as doubt about a word, and as a detour for n-best lists."""
    loss = winner.score - loser.score
    if loss < _DOUBTFUL_LOSS:
        differing = _last_difference(room.steps, winner.step, loser.step)
        room.steps[differing].doubt += math.exp(-loss)
    if loss < room.status[0].list_width:
        step = _add_step(room, winner)
        step.rival, step.rival_loss = loser.step, loss
        step.rival_acoustic_loss = loss - (winner.language - loser.language)


@lean_kernel
def common_step(steps: Records, first: int, second: int) -> int:
    """The last step that two histories share. A step always comes after its parent."""
    low, high = min(first, second), max(first, second)
    while low != high:
        parent = steps[high].parent
        low, high = min(low, parent), max(low, parent)
    return low


@lean_kernel
def _last_difference(steps: Records, winner: int, loser: int) -> int:
    """The winner's last step before the ending that both histories have in common."""
    shared, own, other = common_step(steps, winner, loser), winner, loser
    while min(own, other) > shared and steps[own].entry == steps[other].entry:
        own, other = steps[own].parent, steps[other].parent
    return own


@lean_kernel
def _nth_highest(scores: Floats, count: int, rank: int) -> float:
    """The score that has `rank` of the first `count` above it, by Hoare's selection."""
    low, high = 0, count - 1
    while low < high:
        pivot, left, right = scores[rank], low, high
        while left <= right:
            while scores[left] > pivot:
                left += 1
            while scores[right] < pivot:
                right -= 1
            if left <= right:
                scores[left], scores[right] = scores[right], scores[left]
                left, right = left + 1, right - 1
        low, high = (left if right < rank else low), (right if rank < left else high)
    return float(scores[rank])
