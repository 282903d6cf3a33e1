"""The records that the compiled search works on, and the room in which it keeps them."""

from typing import Any, NamedTuple

import numpy as np

from corpora.tokens import Floats
from lm_builder.models.text_scorer.cuts import Pool
from lm_builder.models.text_scorer.prefix_mass import Records

Record = Any
"""One element of a structured array, which kernels read and write in place."""

NONE = -1

HYPOTHESIS = np.dtype(
    [
        ("score", "f8"),  # The acoustic log probability plus `language`.
        ("language", "f8"),  # The weighted LM log probability, with penalties and bonuses.
        ("text", "i8"),  # A hash of the text so far.
        ("best_way", "f8"),  # The score of the alignment whose times are kept.
        ("hot_lead", "f8"),  # How much better the text scores as a hotword than as plain text.
        ("state", "i4"),  # The text scorer's.
        ("token", "i4"),  # What the latest frame was.
        ("spelling", "i4"),  # The node of an entry that takes several tokens and is unfinished.
        ("hotword", "i4"),  # The node of the hotword that is being said, or the top.
        ("step", "i4"),  # The last of its history.
        ("sounded", "i4"),  # The latest frame that was no blank.
        ("entry", "i4"),  # What the latest token finished, until that becomes a step.
        ("is_new", "i4"),  # Whether the latest frame began a token.
    ]
)
STEP = np.dtype(
    [
        ("parent", "i4"),
        ("entry", "i4"),
        ("frame", "i4"),  # Where its token began; `NONE` if this step only joins a rival.
        ("sounded_before", "i4"),  # Where the token before it ended.
        ("doubt", "f4"),  # The odds of the hypotheses that differed here and lost.
        ("rival", "i4"),  # The last step of another history that could stand for the parent's.
        ("rival_loss", "f4"),  # How much lower its score was,
        ("rival_acoustic_loss", "f4"),  # and the acoustic part of that.
    ]
)
SLOT = np.dtype([("key", "i8"), ("round", "i4"), ("index", "i4")])
"""A place in the table by which hypotheses find their like. It is empty in any other round."""
TRANSITION = np.dtype(
    [("key", "i8"), ("log_probability", "f8"), ("state", "i4"), ("unspelled", "i4")]
)
TRANSITION_BITS = 12
STATUS = np.dtype(
    [
        # What a search is told.
        ("lm_weight", "f8"),
        ("penalty", "f8"),
        ("letter_bonus", "f8"),
        ("width", "f8"),
        ("least_share", "f8"),  # Of a cut, below which the text scorer drops it.
        ("list_width", "f8"),  # How much worse a rival may be and still be recorded.
        ("most_gain", "f8"),  # The most that a hotword and a word's end can add to a score.
        ("empty_score", "f8"),  # Of ending the sentence before any word.
        ("max_active", "i4"),
        ("closed", "i4"),  # Whether words that the units cannot spell are impossible.
        # Where it stands.
        ("frame", "i4"),
        ("next_merging", "i4"),  # The frame at which alike hypotheses merge, crowded or not.
        ("hypotheses", "i4"),
        ("steps", "i4"),
        ("frame_width", "f8"),  # Narrower than `width` while `max_active` is what prunes.
        # The work on one frame.
        ("candidates", "i4"),
        ("threshold", "f8"),
        ("round", "i4"),
        ("slot_bits", "i4"),
        ("is_full", "i4"),
    ],
    align=True,
)


class Room(NamedTuple):
    """All that one search writes to. Searches take turns in it."""

    status: Records
    hypotheses: Records
    candidates: Records
    scratch: Records
    """The hypothesis under construction."""
    scores: Floats
    slots: Records
    steps: Records
    transitions: Records
    """Recent steps of the text scorer, since a token is tried in several frames running."""
    pool: Pool


def new_room(pool: Pool, candidates: int = 256, steps: int = 1 << 15) -> Room:
    """A room for so many candidates a frame, which must be a power of 2."""
    status, transitions = np.zeros(1, STATUS), np.zeros(1 << TRANSITION_BITS, TRANSITION)
    status["slot_bits"] = (2 * candidates).bit_length()
    transitions["key"] = NONE
    return Room(
        status,
        np.zeros(candidates, HYPOTHESIS),
        np.zeros(candidates, HYPOTHESIS),
        np.zeros(1, HYPOTHESIS),
        np.zeros(candidates),
        np.zeros(4 * candidates, SLOT),
        np.zeros(steps, STEP),
        transitions,
        pool,
    )
