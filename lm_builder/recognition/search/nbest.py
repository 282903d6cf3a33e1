"""The best distinct texts of a finished search, from the rivals that it recorded."""

import heapq
from typing import NamedTuple

import numpy as np

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Ids
from lm_builder.models.text_scorer.cuts import GAP_BYTE, Bytes
from lm_builder.models.text_scorer.prefix_mass import Records
from lm_builder.recognition.search.records import NONE, Room
from lm_builder.recognition.search.spellings import Spellings

_TRIES_PER_TEXT = 20
"""Many routes spell the same text, so the search for new ones must end somewhere."""


class _Route(NamedTuple):
    """A history that goes back from the step `last`, and the text that follows that."""

    loss: float
    acoustic_loss: float
    last: int
    ending: bytes


def best_texts(spellings: Spellings, room: Room, size: int) -> dict[str, float]:
    """At most `size` texts with their acoustic log probabilities."""
    best, steps = room.hypotheses[0], room.steps
    width = float(room.status["list_width"][0])
    acoustic = float(best["score"] - best["language"])
    found: dict[str, float] = {}
    routes = [_Route(0.0, 0.0, int(best["step"]), b"")]
    for _ in range(size * _TRIES_PER_TEXT):
        if not routes or len(found) == size:
            break
        route = heapq.heappop(routes)
        beginning, forks, places = _trace(spellings.entries, spellings.text, steps, route.last)
        spelled = beginning.tobytes() + route.ending
        text, heard = (
            " ".join(spelled.decode(errors="ignore").split()),
            acoustic - route.acoustic_loss,
        )
        if text in found:
            if spellings.are_distinct:
                found[text] = float(np.logaddexp(found[text], heard))
            continue
        found[text] = heard
        rivals = steps[forks]
        columns = (rivals[name].tolist() for name in ("rival_loss", "rival_acoustic_loss", "rival"))
        for loss, acoustic_loss, rival, place in zip(*columns, places.tolist(), strict=True):
            if route.loss + loss <= width:
                losses = route.loss + loss, route.acoustic_loss + acoustic_loss
                heapq.heappush(routes, _Route(*losses, rival, spelled[place:]))
    return found


@kernel
def _trace(entries: Records, text: Bytes, steps: Records, last: int) -> tuple[Bytes, Ids, Ids]:
    """The text up to a step; the steps on the way that have a rival; and their places in it."""
    length, fork_count, step = 0, 0, last
    while step != NONE:
        if steps[step].entry != NONE:
            entry = entries[steps[step].entry]
            length += entry.gap + entry.end - entry.start
        fork_count += steps[step].rival != NONE
        step = steps[step].parent
    spelled = np.full(length, GAP_BYTE, np.uint8)
    forks, places = np.empty(fork_count, np.int32), np.empty(fork_count, np.int32)
    step = last
    while step != NONE:
        if steps[step].rival != NONE:
            fork_count -= 1
            forks[fork_count], places[fork_count] = step, length
        if steps[step].entry != NONE:
            entry = entries[steps[step].entry]
            for place in range(entry.start, entry.end):
                spelled[length - entry.end + place] = text[place]
            length -= entry.gap + entry.end - entry.start
        step = steps[step].parent
    return spelled, forks, places
