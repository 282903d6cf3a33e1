"""The tagger: training, Viterbi search, and its folder."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

import numpy as np

from corpora.support.errors import InputError
from corpora.support.files import atomic_folder
from corpora.support.stored import Stored
from segmentation.tagger.counts import EDGE, TagCounts, count_tags
from segmentation.tagger.emissions import Emissions
from segmentation.tagger.settings import TaggerSettings
from segmentation.tagger.tagged_text import TaggedSentence
from segmentation.tagger.tokens import split_punctuation
from segmentation.tagger.transitions import History, Transitions

TAGGER_FILE = "tagger.json"
# The search tries a word's likeliest tags only, so its time does not grow with the tag set.
_MOST_CANDIDATES, _LEAST_SHARE_OF_BEST = 10, 1e-3

Candidates = list[tuple[int, float]]
"""The tags that a word may take, each with its log emission score."""


class _StoredTagger(Stored):
    settings: TaggerSettings
    counts: TagCounts


class Tagger:
    """Gives each word of a sentence its part of speech."""

    def __init__(self, counts: TagCounts, settings: TaggerSettings):
        self.settings = settings
        self.tags = counts.tags
        self._counts = counts
        self._tag_numbers = {tag: number for number, tag in enumerate(self.tags)}
        self._transitions = Transitions(counts)
        self._emissions = Emissions(counts, settings)
        self._candidates = lru_cache(maxsize=200_000)(self._find_candidates)

    @classmethod
    def train(
        cls, sentences: Iterable[TaggedSentence], settings: TaggerSettings | None = None
    ) -> "Tagger":
        """Learn from sentences of `(word, tag)` pairs."""
        return cls(count_tags(sentences), settings or TaggerSettings())

    @classmethod
    def load(cls, folder: Path | str) -> "Tagger":
        """Read what `save` wrote."""
        path = Path(folder, TAGGER_FILE)
        if not path.is_file():
            raise InputError("not a tagger folder; make one with `lm-builder tagger train`", folder)
        stored = _StoredTagger.read(path)
        return cls(stored.counts, stored.settings)

    def save(self, folder: Path | str) -> None:
        """Write a folder that stands alone."""
        stored = _StoredTagger(settings=self.settings, counts=self._counts)
        with atomic_folder(Path(folder), TAGGER_FILE) as temporary:
            stored.write(temporary / TAGGER_FILE)

    def knows(self, word: str) -> bool:
        """Whether training had the word, in any letter case."""
        return self._emissions.knows(normalize("NFC", word))

    def tokenize(self, line: str) -> list[str]:
        """The words of a raw sentence, with punctuation apart as in the training text."""
        return split_punctuation(line, self.knows)

    def tag(
        self, words: Sequence[str], allowed: Sequence[Collection[str] | None] | None = None
    ) -> list[str]:
        """The likeliest tags of one sentence.

        `allowed` limits each word to some tags. An entry with no tag of this model sets no limit.
        """
        limits = [None] * len(words) if allowed is None else allowed
        lattice = [
            self._candidates(word, not position, frozenset(limit or ()))
            for position, (word, limit) in enumerate(zip(words, limits, strict=True))
        ]
        return [self.tags[tag] for tag in viterbi(lattice, self._transitions, self.settings.order)]

    def _find_candidates(self, word: str, is_first: bool, allowed: frozenset[str]) -> Candidates:
        probabilities = self._emissions.tag_probabilities(normalize("NFC", word), is_first)
        numbers = sorted(self._tag_numbers[tag] for tag in allowed if tag in self._tag_numbers)
        tags = np.array(numbers) if numbers else np.arange(len(self.tags))
        tags = tags[np.argsort(-probabilities[tags], kind="stable")[:_MOST_CANDIDATES]]
        tags = tags[probabilities[tags] >= probabilities[tags[0]] * _LEAST_SHARE_OF_BEST]
        scores = np.log(probabilities[tags] / self._emissions.prior[tags])
        return list(zip(tags.tolist(), scores.tolist(), strict=True))


def viterbi(lattice: Sequence[Candidates], transitions: Transitions, order: int) -> list[int]:
    """The best path through one candidate of each word, from sentence start to sentence end."""
    scores: dict[History, float] = {(EDGE,) * (order - 1): 0.0}
    steps_back: list[dict[History, History]] = []
    for candidates in lattice:
        extended: dict[History, float] = {}
        came_from: dict[History, History] = {}
        for history, score in scores.items():
            for tag, emission in candidates:
                total = score + transitions[history, tag] + emission
                state = (*history[1:], tag)
                if state not in extended or total > extended[state]:
                    extended[state], came_from[state] = total, history
        scores = extended
        steps_back.append(came_from)
    state = max(scores, key=lambda last: scores[last] + transitions[last, EDGE])
    path = []
    for came_from in reversed(steps_back):
        path.append(state[-1])
        state = came_from[state]
    return path[::-1]
