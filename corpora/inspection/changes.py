"""What normalising changed or dropped in a corpus."""

import operator
import unicodedata
from collections import Counter
from typing import Any

import numpy as np

from corpora.corpus import Corpus
from corpora.inspection.characters import count_characters, describe_character
from corpora.normalize import SENTENCE_MARKS, Normalizer

_LISTED_CHARACTERS = 20
_KINDS = {"P": "punctuation", "S": "symbols", "N": "digits"}


def normalization_changes(corpus: Corpus, normalizer: Normalizer) -> dict[str, Any]:
    """A summary for JSON. A chunk is what stands between spaces before normalising."""
    counts = np.fromiter(corpus.raw_counts.values(), np.int64, len(corpus.raw_counts))
    raw = "".join([chunk + "\n" for chunk in corpus.raw_counts])
    visible = normalizer.strip_invisible(raw)
    composed = normalizer.compose(visible)
    lowered = normalizer.lower(composed)
    folded = normalizer.fold(raw)
    without_events = normalizer.strip_events(folded)
    unmarked = SENTENCE_MARKS.sub("\0", without_events)
    words = normalizer.normalize(raw)

    def changed_chunks(before: str, after: str) -> int:
        if before == after:
            return 0
        differs = map(operator.ne, before.split("\n"), after.split("\n"))
        return int(counts[np.fromiter(differs, bool, len(counts))].sum())

    def lost_characters(before: str, after: str) -> Counter[str]:
        return count_characters(before, counts) - count_characters(after, counts)

    dropped = lost_characters(raw, visible) + lost_characters(unmarked, words)
    sentence_marks = dropped.pop("\0", 0)
    dropped = Counter({key: count for key, count in dropped.items() if not key.isspace()})
    by_kind = dict.fromkeys([*_KINDS.values(), "invisible"], 0)
    for character, count in dropped.items():
        by_kind[_KINDS.get(unicodedata.category(character)[0], "invisible")] += count
    return {
        "chunks": int(counts.sum()),
        "words": len(corpus.lines.ids),
        "lines_without_words": int(np.count_nonzero(corpus.lines.lengths == 0)),
        "changed_chunks": {
            "any": changed_chunks(raw, words),
            "composed": changed_chunks(visible, composed),
            "lowercased": changed_chunks(composed, lowered),
        },
        "respelled_chunks": changed_chunks(lowered, folded),
        "chunks_with_events": changed_chunks(folded, without_events),
        "dropped": {**by_kind, "sentence_marks": sentence_marks},
        "dropped_characters": [
            describe_character(*pair) for pair in dropped.most_common(_LISTED_CHARACTERS)
        ],
    }
