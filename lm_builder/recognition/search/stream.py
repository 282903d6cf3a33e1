"""One search, which takes an utterance's frames as they come."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corpora.support.errors import InputError
from corpora.support.kernels.compiled import kernel
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats
from lm_builder.models.text_scorer.cuts import STATE_ROOM, Bytes, TextModel
from lm_builder.models.text_scorer.prefix_tree import TOP
from lm_builder.models.text_scorer.scorer import START, TextScorer
from lm_builder.recognition.acoustic.frames import LogProbabilities, log_probabilities
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.expansion import expand, expand_to_end, stays_silent
from lm_builder.recognition.search.history import (
    drop_dead_states,
    drop_dead_steps,
    settle,
    words_of,
)
from lm_builder.recognition.search.hotword_tree import HotwordTree
from lm_builder.recognition.search.records import NONE, Room, new_room
from lm_builder.recognition.search.selection import keep_all, select
from lm_builder.recognition.search.spellings import Spellings
from lm_builder.recognition.transcripts.timed import TimedWord
from lm_builder.recognition.tuning import Weights

_POOL_RECORDS = 1 << 15
_CUT_MARGIN = 4
"""A cut is kept so many nats beyond the beam: it may be the only one that can go on."""
_USUAL_LM_WEIGHT = 1.5
_MOST_ROUNDS = 1 << 30


@dataclass(frozen=True)
class Beam:
    """How widely to search. Widths are in nats, and grow with an LM weight above 1.5."""

    width: float = 10.0
    """How much worse than the best a hypothesis may be."""
    max_active: int = 20
    """The most hypotheses that a frame keeps."""
    lattice_width: float = 8.0
    """How much worse than the best an n-best hypothesis may be."""

    def __post_init__(self) -> None:
        if not (0 < self.width <= 1000 and 0 < self.lattice_width <= 1000):
            raise InputError(f"a beam must be above 0 and at most 1000; {Beam.width:g} is usual")
        if not 0 < self.max_active < 2**31:
            raise InputError(f"--max-active must be at least 1; {Beam.max_active} is usual")


class Partial(NamedTuple):
    """What a stream has heard so far."""

    final: list[TimedWord]
    """The words that have become certain since the last call. They are not given again."""
    pending: list[TimedWord]
    """The best guess at what follows them, which later frames may change."""


class Setup(NamedTuple):
    """What all searches of one decoder share."""

    scorer: TextScorer
    tokens: AcousticTokens
    spellings: Spellings
    closed_vocabulary: bool
    frame_seconds: float
    spare_rooms: list[Room]
    """Finished searches leave their rooms here, with memos that make the next ones quicker."""


class Stream:
    """The decoding of one utterance of any length, in bounded memory. One thread uses it."""

    def __init__(
        self,
        setup: Setup,
        beam: Beam,
        weights: Weights,
        hot: HotwordTree,
        keeps_rivals: bool = False,
    ):
        self._setup, self._hot, scorer = setup, hot, setup.scorer
        try:
            self.room = setup.spare_rooms.pop()
        except IndexError:
            self.room = new_room(scorer.new_pool(_POOL_RECORDS))
        self._is_over = False
        scale = max(weights.lm_weight / _USUAL_LM_WEIGHT, 1)
        _start(
            self.room,
            setup.spellings.blank,
            float(weights.lm_weight),
            float(weights.insertion_penalty),
            float(weights.letter_bonus or 0),
            float(beam.width * scale),
            float(beam.lattice_width * scale if keeps_rivals else -1),
            hot.most_gain,
            scorer.start_score,
            scorer.empty_score,
            beam.max_active,
            setup.closed_vocabulary,
        )

    def feed(self, frames: Any) -> Partial:
        """Take the next frames, as `Decoder.decode` takes a whole utterance's."""
        self.advance(log_probabilities(frames, self._setup.tokens, "the chunk", scaled=False)[0])
        return Partial(self._timed(*settle(self._setup.spellings, self.room)), self._best_words())

    def finish(self) -> list[TimedWord]:
        """End the utterance. Returns the words that no `feed` has given as final."""
        self.end()
        words = self._best_words()
        self.release()
        return words

    def advance(self, frames: LogProbabilities) -> None:
        """Search frames that have been checked."""
        self._search(frames, is_last=False)

    def end(self) -> None:
        """End the sentence, which leaves the best hypothesis alone."""
        self._search(np.zeros((1, 1), np.float32), is_last=True)
        self._is_over = True

    def release(self) -> None:
        """Leave the room to another search."""
        if self.room.status["round"][0] < _MOST_ROUNDS:
            self._setup.spare_rooms.append(self.room)

    def _search(self, frames: LogProbabilities, is_last: bool) -> None:
        if self._is_over:
            raise InputError("this stream is finished; start another with `Decoder.stream`")
        model, spellings = self._setup.scorer.text_model, self._setup.spellings
        done = _search(model, spellings, self._hot, self.room, frames, is_last)
        while done < len(frames):
            self._make_room(grow=False)
            more = _search(model, spellings, self._hot, self.room, frames[done:], is_last)
            if not more:
                self._make_room(grow=True)
            done += more

    def _make_room(self, grow: bool) -> None:
        """Drop what is dead, and double what is still short of space."""
        room, pool = self.room, self.room.pool
        status = room.status[0]
        pool_was_full = pool.used[0] + STATE_ROOM > len(pool.records)
        drop_dead_steps(room)
        drop_dead_states(room, len(self._setup.scorer.first_states))
        if status["candidates"] == len(room.candidates):
            wider = new_room(pool, 2 * len(room.candidates), 0)
            wider.hypotheses[: len(room.hypotheses)] = room.hypotheses
            status["slot_bits"] = wider.status["slot_bits"][0]
            room = wider._replace(status=room.status, steps=room.steps)
        elif grow and pool_was_full:
            room = room._replace(pool=pool._replace(records=np.tile(pool.records, 2)))
        while 2 * (status["steps"] + 2 * len(room.candidates)) > len(room.steps):
            room = room._replace(steps=np.tile(room.steps, 2))
        self.room = room

    def _best_words(self) -> list[TimedWord]:
        spellings, best = self._setup.spellings, self.room.hypotheses[0]
        last, sounded = int(best["step"]), int(best["sounded"])
        return self._timed(
            *words_of(spellings.entries, spellings.text, self.room.steps, last, sounded)
        )

    def _timed(self, text: Bytes, measures: Floats) -> list[TimedWord]:
        seconds, words = (
            self._setup.frame_seconds,
            text.tobytes().decode(errors="ignore").split(" "),
        )
        return [
            TimedWord(word, first * seconds, (last + 1) * seconds, 1 / (1 + doubt))
            for word, (first, last, doubt) in zip(words, measures.tolist(), strict=False)
            if word
        ]


@kernel
def _start(
    room: Room,
    blank: int,
    lm_weight: float,
    penalty: float,
    letter_bonus: float,
    width: float,
    list_width: float,
    hotword_gain: float,
    start_score: float,
    empty_score: float,
    max_active: int,
    closed: bool,
) -> None:
    status, first, step = room.status[0], room.hypotheses[0], room.steps[0]
    least_share = math.exp(-width - _CUT_MARGIN)
    if least_share != status.least_share:
        for transition in room.transitions:
            transition.key = NONE
    status.lm_weight, status.penalty, status.closed = lm_weight, penalty, closed
    status.width, status.frame_width, status.list_width = width, width, list_width
    status.least_share, status.max_active = least_share, max_active
    status.letter_bonus = letter_bonus
    status.most_gain = hotword_gain + max(-penalty, 0)
    status.empty_score = lm_weight * (empty_score - start_score)
    status.frame, status.next_merging, status.hypotheses, status.steps = 0, 0, 1, 1
    first.score = first.language = lm_weight * start_score
    first.text, first.state, first.token, first.spelling, first.hotword = 0, START, blank, TOP, TOP
    first.step, first.sounded, first.entry, first.is_new, first.hot_lead = 0, NONE, NONE, False, 0
    step.parent, step.entry, step.frame, step.rival, step.doubt = NONE, NONE, NONE, NONE, 0


@lean_kernel
def _best_token(frame: LogProbabilities) -> int:
    best, top = 0, frame[0]
    for token in range(len(frame)):
        if frame[token] > top:
            best, top = token, frame[token]
    return best


@lean_kernel
def _search(
    model: TextModel,
    spellings: Spellings,
    hot: HotwordTree,
    room: Room,
    frames: LogProbabilities,
    is_last: bool,
) -> int:
    """Take in frames until the room is full. Returns how many; the next one has left no trace."""
    status = room.status[0]
    for done in range(len(frames)):
        frame, status.is_full = frames[done], False
        best = _best_token(frame)
        if is_last:
            expand_to_end(model, spellings, hot, room)
        elif stays_silent(spellings, room, frame, best):
            keep_all(room, np.float64(frame[best]))
            status.frame += 1
            continue
        else:
            expand(model, spellings, hot, room, frame, best)
        if status.is_full or status.steps + 2 * status.candidates > len(room.steps):
            return done
        # Where no hypothesis can end the sentence, the best one stands as it is.
        if status.candidates:
            select(room, is_last)
        status.frame += 1
    return len(frames)
