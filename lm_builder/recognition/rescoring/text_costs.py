"""What any model charges for whole texts, of which many begin alike."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from corpora.tokens import Floats
from lm_builder.models.model import Model
from lm_builder.recognition.rescoring.lm_costs import Entries, LmCosts
from lm_builder.recognition.rescoring.steppers import Stepper, has_network, stepper_of

_UNITS_AT_ONCE = 60_000
"""A network keeps a few kilobytes for each distinct prefix among them."""


class TextCosts:
    """The scores of `Model.score` as costs in nats. A network reads each shared prefix once."""

    def __init__(self, model: Model):
        self.model, self._lock = model, threading.Lock()
        scorer = model.language_model
        self._stepper = stepper_of(scorer) if has_network(scorer) else None

    def __call__(self, texts: Sequence[str]) -> Floats:
        distinct = sorted(set(texts))
        if self._stepper is None or not distinct:
            costs = -math.log(10) * self.model.score(distinct).log10_probability
        else:
            costs = self._stepped(self._stepper, Entries.of_words(self.model, distinct))
        places = {text: place for place, text in enumerate(distinct)}
        return costs[[places[text] for text in texts]]

    def _stepped(self, stepper: Stepper, entries: Entries) -> Floats:
        automaton, costs = LmCosts(stepper, entries, 0), []
        groups = entries.units.offsets[:-1] // _UNITS_AT_ONCE
        for texts in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(groups)) + 1):
            with self._lock:
                stepper.clear()
                starts = np.full(len(texts), automaton.start)
                costs.append(automaton.read(starts, 2 * texts + 1)[0])
        return np.concatenate(costs)
