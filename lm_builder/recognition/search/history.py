"""From the steps of a history to words with their times, and dropping the steps that are done."""

import numpy as np

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Floats
from lm_builder.models.text_scorer.cuts import GAP_BYTE, Bytes
from lm_builder.models.text_scorer.prefix_mass import Records
from lm_builder.recognition.search.records import NONE, Room
from lm_builder.recognition.search.selection import common_step
from lm_builder.recognition.search.spellings import Spellings


@kernel
def words_of(
    entries: Records, text: Bytes, steps: Records, last: int, last_sounded: int
) -> tuple[Bytes, Floats]:
    """The words up to a step, parted by spaces; and their first frames, last frames and doubts."""
    path, size, step = [], 0, last
    while step != NONE:
        path.append(step)
        entry = steps[step].entry
        size += 0 if entry == NONE else entries[entry].end - entries[entry].start + 1
        step = steps[step].parent
    spelled, measures = np.empty(size, np.uint8), np.zeros((size // 2 + 1, 3))
    length, words, is_open, began, doubt, is_sounding = 0, 0, False, NONE, 0.0, False
    for step in path[::-1]:
        taken = steps[step]
        if taken.frame != NONE and is_sounding:
            measures[words - 1, 1], is_sounding = taken.sounded_before, False
        began = taken.frame if began == NONE else began
        doubt = max(doubt, taken.doubt)
        if taken.entry == NONE:
            continue
        entry = entries[taken.entry]
        # Doubt about a boundary is doubt about the words on both sides of it.
        if is_open and (entry.start == entry.end or not entry.gap):
            measures[words - 1, 2] = max(measures[words - 1, 2], doubt)
        is_open &= not entry.gap
        for byte in text[entry.start : entry.end]:
            if byte != GAP_BYTE and not is_open:
                if words:
                    spelled[length] = GAP_BYTE
                    length += 1
                measures[words, 0], measures[words, 2] = began, doubt
                words += 1
            is_open = byte != GAP_BYTE
            if is_open:
                spelled[length], is_sounding = byte, True
                length += 1
        began, doubt = NONE, 0.0 if is_open else doubt
    if is_sounding:
        measures[words - 1, 1] = last_sounded
    return spelled[:length], measures[:words]


@kernel
def settle(spellings: Spellings, room: Room) -> tuple[Bytes, Floats]:
    """Cut off the words on which all hypotheses agree, and give them as `words_of` does."""
    steps, entries = room.steps, spellings.entries
    shared = room.hypotheses[0].step
    for number in range(room.status[0].hypotheses):
        shared = common_step(steps, shared, room.hypotheses[number].step)
    # The shared step itself can still fall into doubt, and with it the word before.
    gap = steps[shared].parent
    while gap != NONE and not (steps[gap].parent != NONE and _follows_gap(entries, steps, gap)):
        gap = steps[gap].parent
    if gap == NONE:
        return words_of(entries, spellings.text, steps, NONE, NONE)
    last = steps[gap].parent if _has_letters(entries, steps[gap].entry) else gap
    sounded = int(np.int64(steps[gap].sounded_before))
    found = words_of(entries, spellings.text, steps, int(np.int64(last)), sounded)
    # Doubt about the silence before the next word stays with that word.
    step = steps[gap].parent
    while step != NONE and not _has_letters(entries, steps[step].entry):
        steps[gap].doubt = max(steps[gap].doubt, steps[step].doubt)
        step = steps[step].parent
    steps[gap].parent = NONE
    return found


@kernel
def _has_letters(entries: Records, entry: int) -> bool:
    return bool(entry != NONE and entries[entry].start < entries[entry].end)


@kernel
def _follows_gap(entries: Records, steps: Records, step: int) -> bool:
    """Whether a word ends before this step."""
    return bool(steps[step].entry != NONE and entries[steps[step].entry].gap)


@kernel
def drop_dead_steps(room: Room) -> None:
    """Move the steps that some hypothesis leads back to to the front, in their order."""
    status, steps = room.status[0], room.steps
    new_place = np.full(status.steps + 1, NONE, np.int32)  # The extra one stands for `NONE`.
    is_live = np.zeros(status.steps + 1, np.bool_)
    for hypothesis in room.hypotheses[: status.hypotheses]:
        is_live[hypothesis.step] = True
    for step in range(status.steps - 1, -1, -1):
        if is_live[step]:
            is_live[steps[step].parent] = is_live[steps[step].rival] = True
    kept = 0
    for step in range(status.steps):
        if is_live[step]:
            steps[kept], new_place[step] = steps[step], kept
            steps[kept].parent = new_place[steps[kept].parent]
            steps[kept].rival = new_place[steps[kept].rival]
            kept += 1
    status.steps = kept
    for hypothesis in room.hypotheses[: status.hypotheses]:
        hypothesis.step = new_place[hypothesis.step]


@kernel
def drop_dead_states(room: Room, first_states: int) -> None:
    """Keep of the scorer's states only the first ones and those of the hypotheses."""
    hypotheses, records = room.hypotheses[: room.status[0].hypotheses], room.pool.records
    old, used = records[: room.pool.used[0]].copy(), first_states
    new_place = np.full(len(old), NONE, np.int32)
    for hypothesis in hypotheses:
        state = hypothesis.state
        if state >= first_states and new_place[state] == NONE:
            new_place[state] = used
            for offset in range(old[state].context + 1):
                records[used] = old[state + offset]
                used += 1
        hypothesis.state = state if state < first_states else new_place[state]
    room.pool.used[0] = used
    for transition in room.transitions:
        transition.key = NONE
