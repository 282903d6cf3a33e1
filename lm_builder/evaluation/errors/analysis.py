"""One system's errors: by utterance, by speaker, by kind and by word."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from corpora.reserved import UNKNOWN
from lm_builder.evaluation.alignment import CORRECT, DELETION, INSERTION, SUBSTITUTION, Texts, align
from lm_builder.evaluation.errors.kinds import KINDS, Kind, Mistake, Pair, mistakes, pieces

_EXAMPLES, _BATCH = 5, 10_000


class Tally(NamedTuple):
    """The counts of an utterance, a speaker or a whole set."""

    words: int
    substitutions: int
    deletions: int
    insertions: int
    utterances: int = 1

    @property
    def errors(self) -> int:
        """Substitutions, deletions and insertions."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def wer(self) -> float | None:
        """Nothing if no word was said."""
        return self.errors / self.words if self.words else None


class Confusion(NamedTuple):
    """What was said, what was recognised instead, and how often. Either may be empty."""

    reference: str
    hypothesis: str
    kind: Kind
    times: int


class KindTally(NamedTuple):
    """The word errors of one kind, and the commonest of them."""

    errors: int
    examples: list[Confusion]


class _Comparison(NamedTuple):
    edits: list[str]
    character_errors: int
    characters: int


@dataclass(frozen=True, eq=False)
class ErrorAnalysis:
    """Hypotheses beside their references. Each view is worked out when it is first asked for."""

    names: Sequence[str]
    references: Texts
    hypotheses: Texts
    speakers: Sequence[str] | None = None
    known: Set[str] | None = None
    """The vocabulary, which tells OOV and made-up words."""

    @cached_property
    def edits(self) -> list[str]:
        """The alignment of each utterance, as letters."""
        return self._comparison.edits

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """A row for each utterance: its words, substitutions, deletions and insertions."""
        errors = (
            [path.count(edit) for path in self.edits]
            for edit in (SUBSTITUTION, DELETION, INSERTION)
        )
        counts = np.array([list(map(len, self.edits)), *errors], np.int64).T
        counts[:, 0] -= counts[:, 3]
        return counts

    @property
    def character_error_rate(self) -> float:
        """Spaces count as characters."""
        return self._comparison.character_errors / self._comparison.characters

    @property
    def total(self) -> Tally:
        """The counts of all utterances."""
        return Tally._make([*self.counts.sum(axis=0).tolist(), len(self.names)])

    def by_utterance(self) -> dict[str, Tally]:
        """The counts of each utterance, in the order of the references."""
        return {
            name: Tally(*row) for name, row in zip(self.names, self.counts.tolist(), strict=True)
        }

    def by_speaker(self) -> dict[str, Tally]:
        """The counts of each speaker; empty if the speakers are not known."""
        places = defaultdict(list)
        for place, speaker in enumerate(self.speakers or ()):
            places[speaker].append(place)
        return {
            speaker: Tally._make([*self.counts[own].sum(axis=0).tolist(), len(own)])
            for speaker, own in sorted(places.items())
        }

    def by_kind(self) -> dict[str, KindTally]:
        """The six kinds add up to all errors. `oov` and `made_up` cut across them."""
        groups: dict[str, list[tuple[Confusion, int]]] = {kind: [] for kind in KINDS}
        for confusion, errors in self._confusions:
            groups[confusion.kind].append((confusion, errors))
        if self.known is not None:
            for name, side, is_new in (("oov", 0, self.is_oov), ("made_up", 1, self.is_made_up)):
                counted = (
                    (confusion, confusion.times * sum(map(is_new, confusion[:2][side].split())))
                    for confusion, _ in self._confusions
                )
                groups[name] = [(confusion, words) for confusion, words in counted if words]
        return {
            name: KindTally(sum(errors for _, errors in group), [c for c, _ in group[:_EXAMPLES]])
            for name, group in groups.items()
        }

    def confusions(self, most: int | None = None) -> list[Confusion]:
        """The commonest errors first."""
        return [confusion for confusion, _ in self._confusions[:most]]

    def alignment(self, place: int) -> list[Pair]:
        """The columns of the utterance at this place among the references."""
        return [
            pair
            for piece in self.pieces(place)
            for pair in ([Pair(piece, piece)] if isinstance(piece, str) else piece.pairs)
        ]

    def pieces(self, place: int) -> list[Mistake | str]:
        """The same as correct words and mistakes, of which a split or a join is one."""
        return list(pieces(self.references[place], self.hypotheses[place], self.edits[place]))

    def alignments(self) -> Iterator[tuple[str, list[Pair]]]:
        """Each utterance's id and columns."""
        return ((name, self.alignment(place)) for place, name in enumerate(self.names))

    def recognised_words(self) -> Iterator[str]:
        """The reference words that were recognised in their place."""
        for reference, path in zip(self.references, self.edits, strict=True):
            said = zip(reference, path.replace(INSERTION, ""), strict=True)
            yield from (word for word, edit in said if edit == CORRECT)

    def is_oov(self, word: str) -> bool:
        """Whether the vocabulary lacks a word."""
        return self.known is not None and word not in self.known

    def is_made_up(self, word: str) -> bool:
        """Whether a word is in neither the vocabulary nor any reference. A number is not."""
        is_spelled = word.lower() != UNKNOWN and any(map(str.isalpha, word))
        return self.is_oov(word) and is_spelled and word not in self._said

    @cached_property
    def _comparison(self) -> _Comparison:
        """One pass, in batches, since long texts wait on disk."""
        edits: list[str] = []
        errors = characters = 0
        for first in range(0, max(len(self.references), len(self.hypotheses)), _BATCH):
            batch = self.references[first : first + _BATCH], self.hypotheses[first : first + _BATCH]
            edits += align(*batch)
            for said, heard in zip(*(map(" ".join, side) for side in batch), strict=True):
                errors += Levenshtein.distance(said, heard, score_hint=len(said) // 16)
                characters += len(said)
        return _Comparison(edits, errors, characters)

    @cached_property
    def _said(self) -> frozenset[str]:
        return frozenset(chain.from_iterable(self.references))

    @cached_property
    def _confusions(self) -> list[tuple[Confusion, int]]:
        """Each with the number of word errors that it makes up."""
        times, errors = Counter[tuple[str, str, Kind]](), Counter[tuple[str, str, Kind]]()
        found = map(mistakes, self.references, self.hypotheses, self.edits)
        for mistake in chain.from_iterable(found):
            key = (*mistake.words, mistake.kind)
            times[key] += 1
            errors[key] += len(mistake.pairs)
        return [(Confusion(*key, count), errors[key]) for key, count in times.most_common()]
