"""Any language model, advanced by one unit in many states at once."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from corpora.support.kernels.compiled import kernel
from corpora.tokens import Floats, Offsets
from lm_builder.models.composites.interpolate import InterpolatedModel
from lm_builder.models.language_model import LanguageModel
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.stepping import step
from lm_builder.ngram.trie import Trie


class Stepper(ABC):
    """States are integers from 0."""

    start = 0
    exact = True
    """Whether histories that the model cannot tell apart get the same state, as in n-grams."""

    @abstractmethod
    def step(self, states: Offsets, units: Offsets) -> tuple[Floats, Offsets]:
        """The log10 probability of each unit in its state, and the states after them."""

    def merge_keys(self, states: Offsets, length: int) -> Offsets:
        """Equal for states that may be merged: if not exactly, then by the last `length` units."""
        return states

    def clear(self) -> None:  # noqa: B027
        """Free the memory of all states but the start."""


def has_network(model: LanguageModel) -> bool:
    """Asked of the object, since importing the neural model would load torch for a KenLM file."""
    return isinstance(model, InterpolatedModel) or hasattr(model, "network")


def stepper_of(model: LanguageModel) -> Stepper:
    """The quickest way to step through a model."""
    if isinstance(model, NgramModel):
        return _NgramStepper(model)
    if isinstance(model, InterpolatedModel):
        return _InterpolatedStepper(model)
    return _NeuralStepper(model) if has_network(model) else _OneByOneStepper(model)


class _NgramStepper(Stepper):
    def __init__(self, model: NgramModel):
        self._trie, self.start = model.linked, model.start()

    def step(self, states: Offsets, units: Offsets) -> tuple[Floats, Offsets]:
        scores, after = np.empty(len(states)), np.empty_like(states)
        _step_all(self._trie, states, units, scores, after)
        return scores, after


@kernel
def _step_all(trie: Trie, states: Offsets, units: Offsets, scores: Floats, after: Offsets) -> None:
    for place in range(len(states)):
        scores[place], after[place] = step(trie, states[place], units[place])


class _OneByOneStepper(Stepper):
    """For a model whose own states can be hashed, such as KenLM's."""

    def __init__(self, model: LanguageModel):
        self._model = model
        self.clear()

    def step(self, states: Offsets, units: Offsets) -> tuple[Floats, Offsets]:
        scores, after = np.empty(len(states)), np.empty_like(states)
        for place, (state, unit) in enumerate(zip(states.tolist(), units.tolist(), strict=True)):
            scores[place], reached = self._model.advance(self._states[state], unit)
            after[place] = number = self._numbers.setdefault(reached, len(self._states))
            if number == len(self._states):
                self._states.append(reached)
        return scores, after

    def clear(self) -> None:
        self._states = [self._model.start()]
        self._numbers = {self._states[0]: 0}


class _NeuralStepper(Stepper):
    exact = False

    def __init__(self, model: Any):
        from lm_builder.neural.histories import NeuralHistories

        self._histories = NeuralHistories(model)

    def step(self, states: Offsets, units: Offsets) -> tuple[Floats, Offsets]:
        return self._histories.step(states, units)

    def merge_keys(self, states: Offsets, length: int) -> Offsets:
        return self._histories.recent(states, length)

    def clear(self) -> None:
        self._histories.clear()


class _InterpolatedStepper(_NeuralStepper):
    """A state is the network's history, and the n-gram state is kept beside it."""

    def __init__(self, model: InterpolatedModel):
        super().__init__(model.neural)
        self._mix, self._ngram = model._mix, stepper_of(model.ngram)
        self._ngram_states = np.array([self._ngram.start])

    def step(self, states: Offsets, units: Offsets) -> tuple[Floats, Offsets]:
        neural_scores, after = super().step(states, units)
        if after.max() >= len(self._ngram_states):
            self._ngram_states = np.pad(self._ngram_states, (0, after.max()))
        ngram_scores, self._ngram_states[after] = self._ngram.step(
            self._ngram_states[states], units
        )
        return self._mix(neural_scores, ngram_scores), after
