"""The guesser: known affixes on plausible unknown stems."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from math import exp, log
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveInt

from corpora.support.stored import Stored
from segmentation.analyzer.analysis import Analysis, lemma_of
from segmentation.analyzer.fallbacks.affixes import Affixes
from segmentation.analyzer.fallbacks.lemmas import Lemmas

MAX_GUESSES = 8
_CONTEXT = 3
_BACKOFF_COUNT = 500
_GUESS_BONUS, _HYPOTHESIS_BONUS = 6.0, 2.0
"""What a known lemma takes off the cost. The neural model half remembers it already."""
_Counts = Annotated[dict[str, PositiveInt], Field(min_length=1)]
_Suffixes = Annotated[tuple[str, ...], Field(min_length=1)]


class _StoredGuesser(Stored):
    lemmas: list[str] = Field(min_length=1)
    affixes: list[tuple[tuple[str, ...], _Suffixes, str, _Counts]] = Field(min_length=1)


class Guesser:
    """The affixes of a grammar, each counted by the last letters of the lemmas that take it."""

    def __init__(self, counts: Mapping[Affixes, Mapping[str, int]], lemmas: Iterable[str]):
        self.lemmas = Lemmas(lemmas)
        self._counts = counts
        self._by_context = {affixes: _with_shorter(tails) for affixes, tails in counts.items()}
        self._totals: Counter[str] = Counter()
        # Grouped by what they add to the lemma, so that each lemma's cost is found once.
        self._by_surface: dict[tuple[str, str], dict[str, list[Affixes]]] = defaultdict(dict)
        for affixes, contexts in self._by_context.items():
            self._totals.update(contexts)
            tails = self._by_surface["".join(affixes.prefixes), "".join(affixes.suffixes)]
            tails.setdefault(lemma_of(affixes.lexical), []).append(affixes)
        self._prefix_lengths = sorted({len(prefix) for prefix, _ in self._by_surface})
        self._longest_suffix = max(len(suffix) for _, suffix in self._by_surface)

    @classmethod
    def train(cls, analyses: Sequence[Analysis]) -> Self:
        """Count the affixes of generated forms."""
        counts: dict[Affixes, Counter[str]] = defaultdict(Counter)
        for analysis in analyses:
            counts[Affixes.of(analysis)][analysis.lemma[-_CONTEXT:]] += 1
        return cls(counts, {analysis.lemma for analysis in analyses})

    def analyze(self, word: str) -> list[Analysis]:
        """The likeliest readings, by P(lemma) times P(affixes | the lemma's last letters)."""
        guesses = []
        for stem, lemma, candidates in self._splits(word):
            cost = self.lemmas.cost(lemma)
            guesses += [
                affixes.around(stem, "guesser", cost - log(self._probability(affixes, lemma)))
                for affixes in candidates
            ]
        return self._ranked(guesses, _GUESS_BONUS, total_cost=0.0)

    def rerank(self, hypotheses: list[Analysis]) -> list[Analysis]:
        """Keep what the paradigms generate back into the word, or has a known lemma, if any."""
        kept = [h for h in hypotheses if h.lemma in self.lemmas.known or self.generates(h)]
        kept = kept or hypotheses
        return self._ranked(kept, _HYPOTHESIS_BONUS, _total_cost([h.weight for h in kept]))

    def _ranked(self, analyses: list[Analysis], bonus: float, total_cost: float) -> list[Analysis]:
        """The best few, sharing out `total_cost` with known lemmas favoured.

        Lemmas are ranked by all their readings together, or an ambiguous form would count
        against its lemma.
        """
        by_lemma: dict[str, list[tuple[float, Analysis]]] = defaultdict(list)
        for analysis in analyses:
            lemma = analysis.lemma
            cost = analysis.weight - bonus * (lemma in self.lemmas.known)
            by_lemma[lemma].append((cost, analysis))
        lemmas = sorted(
            (_total_cost([cost for cost, _ in readings]), sorted(readings))
            for readings in by_lemma.values()
        )
        shift = total_cost - _total_cost([cost for cost, _ in lemmas])
        best = islice(chain.from_iterable(readings for _, readings in lemmas), MAX_GUESSES)
        return [analysis._replace(weight=cost + shift) for cost, analysis in best]

    def has_guess(self, word: str) -> bool:
        """Whether the word is a plausible stem with known affixes."""
        return any(self._splits(word))

    def generates(self, analysis: Analysis) -> bool:
        """Whether the paradigms would give this form if its stem were in the grammar."""
        return Affixes.of(analysis) in self._counts

    def _probability(self, affixes: Affixes, lemma: str) -> float:
        counts = self._by_context[affixes]
        probability = counts[""] / self._totals[""]
        for length in range(1, min(_CONTEXT, len(lemma)) + 1):
            context = lemma[-length:]
            seen = counts[context] + _BACKOFF_COUNT * probability
            probability = seen / (self._totals[context] + _BACKOFF_COUNT)
        return probability

    def _splits(self, word: str) -> Iterator[tuple[str, str, list[Affixes]]]:
        for start in self._prefix_lengths:
            for end in range(max(start + 1, len(word) - self._longest_suffix), len(word) + 1):
                stem = word[start:end]
                for tail, found in self._by_surface.get((word[:start], word[end:]), {}).items():
                    if self.lemmas.plausible(stem + tail):
                        yield stem, stem + tail, found

    def save(self, path: Path) -> None:
        """Write a JSON file."""
        affixes = [(*affixes, dict(letters)) for affixes, letters in self._counts.items()]
        _StoredGuesser(lemmas=sorted(self.lemmas.known), affixes=affixes).write(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        stored = _StoredGuesser.read(path)
        return cls({Affixes(*row[:3]): row[3] for row in stored.affixes}, stored.lemmas)


def _with_shorter(counts: Mapping[str, int]) -> Counter[str]:
    """The counts of these lemma endings and of all their own endings, the empty one too."""
    contexts: Counter[str] = Counter()
    for letters, count in counts.items():
        for start in range(len(letters) + 1):
            contexts[letters[start:]] += count
    return contexts


def _total_cost(costs: list[float]) -> float:
    """The negative log of the sum of the probabilities that these costs stand for."""
    least = min(costs, default=0.0)
    return least - log(sum(exp(least - cost) for cost in costs) or 1)
