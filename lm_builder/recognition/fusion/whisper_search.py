"""Any number of beam searches over a batch of windows, with one run of Whisper for them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from operator import add
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corpora.support.errors import InputError
from lm_builder.recognition.acoustic.audio.recording import Recording
from lm_builder.recognition.acoustic.audio.windows import Window, hear_in_batches
from lm_builder.recognition.acoustic.pretrained.whisper import Whisper
from lm_builder.recognition.acoustic.pretrained.whisper_steps import Extension, WhisperSteps
from lm_builder.recognition.acoustic.pretrained.word_times import frame_power, timed_words
from lm_builder.recognition.fusion.beam import NO_MODEL, Beam, Options
from lm_builder.recognition.fusion.candidates import CANDIDATES, candidates
from lm_builder.recognition.fusion.paths import Reading, Tokens
from lm_builder.recognition.fusion.pools import Hypothesis, ranked, rescored
from lm_builder.recognition.fusion.written_text import Score, WrittenScorer
from lm_builder.recognition.rescoring.second_pass import SecondPass
from lm_builder.recognition.transcripts.timed import Transcript
from lm_builder.recognition.tuning import Weights

_SILENT_PEAK = 1e-4
_NO_SPEECH, _UNSURE = 0.6, -1.0
"""Whisper's own rule: a window is silent if it says so, and is also unsure of its mean token."""
_TOKENS_PER_SECOND, _SPARE_TOKENS = 60, 20
"""Whisper writes some scripts byte by byte."""
_SHORTEST_TO_HALVE = 6.0
_LISTED_A_BEAM_FOR_A_SECOND_PASS = 4


class Search(NamedTuple):
    """The settings of one search."""

    scorer: WrittenScorer
    weights: Weights
    beams: int
    second_pass: SecondPass | None = None


Lists = list[list[Hypothesis]]
"""For each search, its hypotheses, best first."""


def search_recordings(
    whisper: Whisper, recordings: Sequence[Recording], searches: Sequence[Search]
) -> Iterator[tuple[str, Lists | InputError]]:
    """The hypotheses of each recording, or why it could not be read."""
    hotwords = {search.scorer.hotwords for search in searches}
    hot_tokens = sorted(
        {token for one in hotwords for token in one.tokens_among(whisper.token_bytes, whisper.end)}
    )

    def hear(windows: list[Window]) -> list[Lists]:
        return _search_windows(whisper, [_Task(window, searches) for window in windows], hot_tokens)

    for name, parts in hear_in_batches(
        recordings, hear, whisper.window_seconds, whisper.batch_size
    ):
        if isinstance(parts, InputError):
            yield name, parts
        else:
            yield name, list(map(_joined, zip(*parts, strict=True), searches))


@dataclass
class _Task:
    """A window in the search."""

    window: Window
    searches: Sequence[Search]
    beams: list[Beam] = field(default_factory=list)
    may_be_silent: bool = False
    options: dict[Tokens, Options] = field(default_factory=dict)
    rows: dict[Tokens, tuple[int, int]] = field(default_factory=dict)
    """For each text that the network has read, the step and the row in which it did."""
    latest: list[Tokens] = field(default_factory=lambda: [()])
    lists: Lists = field(default_factory=list)

    def next_extensions(self) -> list[Extension]:
        """What the searches need next. A text that several of them hold is read once."""
        places = {tokens: place for place, tokens in enumerate(self.latest)}
        self.latest = list({path.tokens: None for beam in self.beams for path in beam.live})
        return [(places[tokens[:-1]], tokens[-1]) for tokens in self.latest]


def _search_windows(whisper: Whisper, tasks: list[_Task], hot_tokens: list[int]) -> list[Lists]:
    """Where a search loops or runs out of tokens, it is done again on the window's two halves."""
    for task in tasks:
        task.lists = [[_nothing(search)] for search in task.searches]
    audible = [task for task in tasks if np.abs(task.window.samples).max(initial=0) > _SILENT_PEAK]
    if audible:
        _run(whisper, audible, hot_tokens)
    for task in audible:
        failed = [number for number, beam in enumerate(task.beams) if beam.has_failed]
        seconds = task.window.seconds
        if failed and seconds >= _SHORTEST_TO_HALVE and not task.may_be_silent:
            again = [task.searches[number] for number in failed]
            halves = task.window.cut_at_pause(seconds / 3, 2 * seconds / 3)
            parts = _search_windows(whisper, [_Task(half, again) for half in halves], hot_tokens)
            for number, *lists in zip(failed, *parts, strict=True):
                task.lists[number] = _joined(lists, task.searches[number])
    return [task.lists for task in tasks]


@torch.inference_mode()
def _run(whisper: Whisper, tasks: list[_Task], hot_tokens: list[int]) -> None:
    steps = WhisperSteps(whisper, whisper.encode([task.window for task in tasks]))
    states, going = _read_prompt(whisper, steps, tasks), list(tasks)
    count = max(CANDIDATES, *(search.beams + 1 for task in tasks for search in task.searches))
    while True:
        scores = _log_probabilities(whisper, steps.logits(states))
        rows = enumerate(candidates(scores, count, hot_tokens))
        for task in going:
            for tokens, (row, options) in zip(task.latest, rows, strict=False):
                task.options[tokens], task.rows[tokens] = options, (steps.steps - 1, row)
            for beam in task.beams:
                beam.advance(task.options)
        for place, task in reversed(list(enumerate(going))):
            if not any(beam.live for beam in task.beams):
                task.lists = _hypotheses(whisper, steps, place, task)
                steps.remove(place)
                going[place] = going[-1]
                going.pop()
        if not going:
            return
        states = steps.step([task.next_extensions() for task in going])


def _read_prompt(whisper: Whisper, steps: WhisperSteps, tasks: list[_Task]) -> Tensor:
    """Start the searches. Where there may be no speech, the model and the hotwords have no say."""
    odds = steps.logits(steps.step([[(0, whisper.start)]] * len(tasks))).softmax(-1)
    for task, no_speech in zip(tasks, odds[:, whisper.no_speech].tolist(), strict=True):
        task.may_be_silent = no_speech > _NO_SPEECH
        most = min(
            whisper.most_tokens, _SPARE_TOKENS + int(_TOKENS_PER_SECOND * task.window.seconds)
        )
        for scorer, weights, size, _ in task.searches:
            if task.may_be_silent:
                scorer, weights = WrittenScorer(None), NO_MODEL
            task.beams.append(Beam(scorer, weights, size, whisper.token_bytes, whisper.end, most))
    if whisper.languages:
        likeliest = odds[:, whisper.languages].argmax(1).tolist()
        steps.step([[(0, whisper.languages[place])] for place in likeliest])
    return [steps.step([[(0, token)]] * len(tasks)) for token in whisper.prompt_end][-1]


def _log_probabilities(whisper: Whisper, logits: Tensor) -> Tensor:
    """Of the tokens of text and the end. Times come from the attention, and not from tokens."""
    logits[:, whisper.end + 1 :] = -torch.inf
    return logits.index_fill_(1, whisper.suppressed, -torch.inf).log_softmax(-1)


def _hypotheses(whisper: Whisper, steps: WhisperSteps, place: int, task: _Task) -> Lists:
    power = frame_power(task.window)

    def hypothesis(path: Reading, search: Search) -> Hypothesis:
        pieces = [whisper.token_bytes[token] for token in path.tokens]
        pairs = zip(path.histories, path.tokens, strict=False)
        heard = [task.options[history][token] for history, token in pairs]
        # A text that ran out of tokens was not read to its end.
        rows = [task.rows.get(history) or task.rows[history[:-1]] for history in path.histories]
        attention = steps.attention(place, rows, len(power))
        words = timed_words(pieces, heard, attention, task.window, power)
        return Hypothesis(Transcript(words), -path.heard, search.scorer.score(b"".join(pieces)))

    lists = []
    for beam, search in zip(task.beams, task.searches, strict=True):
        size = search.beams * (_LISTED_A_BEAM_FOR_A_SECOND_PASS if search.second_pass else 1)
        paths = beam.results(1 if task.may_be_silent else size)
        is_unsure = beam.has_failed or paths[0].heard / (len(paths[0].tokens) + 1) < _UNSURE
        is_silent = task.may_be_silent and (is_unsure or task.window.is_steady)
        listed = [_nothing(search)] if is_silent else [hypothesis(one, search) for one in paths]
        if search.second_pass:
            listed = ranked(rescored(listed, search.scorer, search.second_pass), search.weights)
        lists.append(listed)
    return lists


def _nothing(search: Search) -> Hypothesis:
    return Hypothesis(Transcript([]), 0.0, search.scorer.score(""))


def _joined(parts: Sequence[list[Hypothesis]], search: Search) -> list[Hypothesis]:
    """The best ways to take one hypothesis from each of several windows in a row."""
    if len(parts) == 1:
        return parts[0]
    # Halves are joined, so that the words of a long recording are not copied for each window.
    halves = [
        _joined(half, search) for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :])
    ]
    pairs = sorted(product(*halves), key=lambda two: sum(one.cost(search.weights) for one in two))
    return [
        Hypothesis(
            Transcript(first.transcript.words + second.transcript.words),
            first.acoustic_cost + second.acoustic_cost,
            Score._make(map(add, first.score, second.score)),
        )
        for first, second in pairs[: search.beams]
    ]
