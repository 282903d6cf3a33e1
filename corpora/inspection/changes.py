"""What normalising changed or dropped in a corpus."""

import operator
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.corpus import Corpus, RawChunks
from corpora.inspection.characters import count_characters, describe_character
from corpora.normalize import SENTENCE_MARKS, Normalizer

_LISTED_CHARACTERS = 20
_KINDS = {"P": "punctuation", "S": "symbols", "N": "digits"}
_SENTENCE_MARK = "\0"


@dataclass
class Changes:
    """Counts that add up over the parts of a text. A chunk is what stands between spaces."""

    totals: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    """By character."""

    @classmethod
    def of(cls, corpus: Corpus, normalizer: Normalizer) -> "Changes":
        """Go through the steps of normalising again, with the chunks that they changed."""
        changes = cls()
        changes.totals["words"] = len(corpus.lines.ids)
        changes.totals["empty"] = len(corpus.lines) - len(corpus.sentences)
        for chunks in corpus.chunks:
            changes._count(chunks, normalizer)
        return changes

    def add(self, other: "Changes") -> None:
        """Take in the counts of another part."""
        self.totals.update(other.totals)
        self.dropped.update(other.dropped)

    def stored(self) -> Any:
        """All counts, for JSON."""
        return [self.totals, self.dropped]

    @classmethod
    def restored(cls, stored: Any) -> "Changes":
        """The reverse of `stored`."""
        return cls(*map(Counter, stored))

    def summary(self) -> dict[str, Any]:
        """The report, for JSON."""
        totals = self.totals
        dropped = {key: count for key, count in self.dropped.items() if not key.isspace()}
        sentence_marks = dropped.pop(_SENTENCE_MARK, 0)
        by_kind = dict.fromkeys([*_KINDS.values(), "invisible"], 0)
        for character, count in dropped.items():
            by_kind[_KINDS.get(unicodedata.category(character)[0], "invisible")] += count
        commonest = Counter(dict(sorted(dropped.items()))).most_common(_LISTED_CHARACTERS)
        return {
            "chunks": totals["chunks"],
            "words": totals["words"],
            "lines_without_words": totals["empty"],
            "changed_chunks": {key: totals[key] for key in ("any", "composed", "lowercased")},
            "respelled_chunks": totals["respelled"],
            "chunks_with_events": totals["events"],
            "dropped": {**by_kind, "sentence_marks": sentence_marks},
            "dropped_characters": [describe_character(*pair) for pair in commonest],
        }

    def _count(self, chunks: RawChunks, normalizer: Normalizer) -> None:
        self.totals["chunks"] += int(chunks.counts.sum())
        written, normalized = chunks.written.split("\n"), chunks.normalized.split("\n")
        differs = list(map(operator.ne, written[:-1], normalized))
        raw, words = ("\n".join([*compress(lines, differs), ""]) for lines in (written, normalized))
        counts: NDArray[np.int64] = chunks.counts[np.array(differs, bool)]
        visible = normalizer.strip_invisible(raw)
        composed = normalizer.compose(visible)
        lowered = normalizer.lower(composed)
        folded = normalizer.fold(raw)
        without_events = normalizer.strip_events(folded)
        unmarked = SENTENCE_MARKS.sub(_SENTENCE_MARK, without_events)

        def changed_chunks(before: str, after: str) -> int:
            if before == after:
                return 0
            differs = map(operator.ne, before.split("\n"), after.split("\n"))
            return int(counts[np.fromiter(differs, bool, len(counts))].sum())

        self.totals.update(
            any=int(counts.sum()),
            composed=changed_chunks(visible, composed),
            lowercased=changed_chunks(composed, lowered),
            respelled=changed_chunks(lowered, folded),
            events=changed_chunks(folded, without_events),
        )
        for before, after in ((raw, visible), (unmarked, words)):
            if before != after:
                self.dropped += count_characters(before, counts) - count_characters(after, counts)
