"""The probability of a tag after the tags before it, with Witten-Bell smoothing."""

import math
from collections import Counter, defaultdict

from segmentation.tagger.counts import TagCounts

History = tuple[int, ...]

# Trust in the shorter history for each distinct tag that followed the longer one.
_BACKOFF_WEIGHT = 3


class Transitions(dict[tuple[History, int], float]):
    """`transitions[history, tag]` is a natural log probability, worked out on first use."""

    def __init__(self, counts: TagCounts):
        self._uniform = 1 / (len(counts.tags) + 1)
        self._followers: defaultdict[History, Counter[int]] = defaultdict(Counter)
        for before_last, last, tag, count in counts.trigrams:
            for history in ((), (last,), (before_last, last)):
                self._followers[history][tag] += count
        self._totals = {history: tags.total() for history, tags in self._followers.items()}

    def __missing__(self, step: tuple[History, int]) -> float:
        history, tag = step
        probability = self._uniform
        for start in range(len(history), -1, -1):
            if followers := self._followers.get(history[start:]):
                weight = _BACKOFF_WEIGHT * len(followers)
                total = self._totals[history[start:]]
                probability = (followers[tag] + weight * probability) / (total + weight)
        self[step] = score = math.log(probability)
        return score
