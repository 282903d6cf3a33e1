"""What a word's own spelling says of its tag: its counts, or else its affixes and shape."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from corpora.tokens import Floats
from segmentation.tagger.counts import TagCounts
from segmentation.tagger.settings import TaggerSettings

# How many observations the coarser estimate is worth beside the finer counts.
_AFFIX_BACKOFF, _WORD_BACKOFF = 5.0, 0.5
# A word's beginning and its ending are not independent, so the beginning is discounted.
_PREFIX_POWER = 0.5


class Emissions:
    """p(tag | word) for any word. Divided by `prior`, it ranks tags as p(word | tag) does."""

    def __init__(self, counts: TagCounts, settings: TaggerSettings):
        self._settings = settings
        self._exact: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._caseless: defaultdict[str, Counter[int]] = defaultdict(Counter)
        all_words: Counter[int] = Counter()
        for word, _, tags in _entries(counts):
            for tally in (self._exact[word], self._caseless[word.lower()], all_words):
                tally.update(tags)
        uniform = np.full(len(counts.tags), 1 / len(counts.tags))
        self.prior = _refine(uniform, [all_words], 1)

        # Each rare word counts once a tag: unknown words resemble types, not tokens.
        self._shapes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._suffixes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._prefixes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        rare_words: Counter[int] = Counter()
        for word, is_first, tags in _entries(counts):
            if self._caseless[word.lower()].total() <= settings.rare_count:
                suffixes, prefixes = self._affixes(word)
                tallies = [rare_words, self._shapes[_shape(word, is_first)]]
                tallies += [self._suffixes[suffix] for suffix in suffixes]
                tallies += [self._prefixes[prefix] for prefix in prefixes]
                for tally in tallies:
                    for tag in tags:
                        tally[tag] += 1
        self._rare_prior = _refine(self.prior, [rare_words], _AFFIX_BACKOFF)

    def knows(self, word: str) -> bool:
        """Whether training had the word, in any letter case."""
        return word.lower() in self._caseless

    def tag_probabilities(self, word: str, is_first: bool) -> Floats:
        """One probability a tag, none of them zero."""
        seen = [self._caseless.get(word.lower()), None if is_first else self._exact.get(word)]
        if seen[0] == seen[1]:
            del seen[1]
        return _refine(self._guess(word, is_first), seen, _WORD_BACKOFF)

    def _guess(self, word: str, is_first: bool) -> Floats:
        suffixes, prefixes = self._affixes(word)
        base = self._rare_prior
        by_suffix = _refine(base, map(self._suffixes.get, suffixes), _AFFIX_BACKOFF)
        by_prefix = _refine(base, map(self._prefixes.get, prefixes), _AFFIX_BACKOFF)
        by_shape = _refine(base, [self._shapes.get(_shape(word, is_first))], _AFFIX_BACKOFF)
        combined: Floats = by_suffix * (by_prefix / base) ** _PREFIX_POWER * by_shape / base
        return combined / float(combined.sum())

    def _affixes(self, word: str) -> tuple[list[str], list[str]]:
        """The word's endings and its beginnings, shortest first."""
        word = word.lower()
        lengths = range(1, len(word) + 1)
        return (
            [word[-length:] for length in lengths[: self._settings.suffix_length]],
            [word[:length] for length in lengths[: self._settings.prefix_length]],
        )


def _entries(counts: TagCounts) -> Iterator[tuple[str, bool, dict[int, int]]]:
    for is_first, lexicon in ((True, counts.first_words), (False, counts.later_words)):
        for word, tags in lexicon.items():
            yield word, is_first, tags


def _shape(word: str, is_first: bool) -> str:
    if word[:1].isdigit():
        return "number"
    if not any(map(str.isalpha, word)):
        return "sign"
    if word[0].isupper():
        return "opening capital" if is_first else "capital"
    return "small"


def _refine(
    estimate: Floats, evidence: Iterable[Mapping[int, int] | None], backoff: float
) -> Floats:
    """Smooth ever finer counts, each with the estimate before it."""
    for counts in filter(None, evidence):
        estimate = estimate * backoff
        for tag, count in counts.items():
            estimate[tag] += count
        estimate /= backoff + sum(counts.values())
    return estimate
