"""The lemmas of a grammar, and how much another string looks like one of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log

_HISTORY = 2
_EDGE = "\0"
_UNSEEN_CHARACTER = 0.001
_RARE_SHARE = 0.01
_SLACK = 1.5
"""The model has seen the known lemmas, so new ones of the same language cost somewhat more."""


class Lemmas:
    """A set of lemmas with a Witten-Bell character trigram model of their spelling."""

    def __init__(self, lemmas: Iterable[str]):
        self.known = frozenset(lemmas)
        followers: dict[str, Counter[str]] = defaultdict(Counter)
        for lemma in self.known:
            for gram in _grams(lemma):
                for start in range(_HISTORY + 1):
                    followers[gram[start:-1]][gram[-1]] += 1
        self._followers = {history: (seen, seen.total()) for history, seen in followers.items()}
        self._costs: dict[str, float] = {}
        self._longest = _rare_limit(map(len, self.known)) + 2
        self._dearest = _SLACK * _rare_limit(map(self._cost_per_character, self.known))

    def cost(self, lemma: str) -> float:
        """The negative log probability of this spelling."""
        return sum(self._costs.get(gram) or self._gram_cost(gram) for gram in _grams(lemma))

    def plausible(self, lemma: str) -> bool:
        """False for compounds and foreign words: longer or odder than nearly all known lemmas."""
        return lemma in self.known or (
            1 < len(lemma) <= self._longest
            and all(character in self._followers for character in lemma)
            and self._cost_per_character(lemma) <= self._dearest
        )

    def _cost_per_character(self, lemma: str) -> float:
        return self.cost(lemma) / (len(lemma) + 1)

    def _gram_cost(self, gram: str) -> float:
        probability = _UNSEEN_CHARACTER
        for start in reversed(range(_HISTORY + 1)):
            if gram[start:-1] in self._followers:
                seen, total = self._followers[gram[start:-1]]
                probability = (seen[gram[-1]] + len(seen) * probability) / (total + len(seen))
        self._costs[gram] = -log(probability)
        return self._costs[gram]


def _grams(lemma: str) -> list[str]:
    padded = _EDGE * _HISTORY + lemma + _EDGE
    return [padded[start : start + _HISTORY + 1] for start in range(len(lemma) + 1)]


def _rare_limit(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[int((1 - _RARE_SHARE) * len(ordered))]
