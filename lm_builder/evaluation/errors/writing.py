"""Noticing that two sides differ in how they are written, not in what they say."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import chain

from corpora.reserved import UNKNOWN
from lm_builder.evaluation.alignment import Texts
from lm_builder.recognition.transcripts.utterances import sample_of

_ONE_SIDED = 10
_TRAITS: dict[str, Callable[[str], bool]] = {
    "capitals": lambda word: word != word.lower(),
    "punctuation": lambda word: any(
        unicodedata.category(end)[0] == "P" for end in (word[0], word[-1])
    ),
    "digits": lambda word: any(map(str.isdecimal, word)),
}


class Writing:
    """How the words of one side are written."""

    def __init__(self, texts: Texts) -> None:
        words = Counter(chain.from_iterable(sample_of(texts)))
        spelled = [word for word in words if word.lower() != UNKNOWN]
        letters = "".join(spelled)
        self.is_lower, self.is_upper = letters.islower(), letters.isupper()
        marked = [word for word in spelled if not (word.isalpha() and word.islower())]
        self._counts = {
            trait: sum(words[word] for word in marked if has(word))
            for trait, has in _TRAITS.items()
        }

    def has_opposite_case(self, other: "Writing") -> bool:
        """Whether one side is all capitals and the other has none."""
        return (self.is_lower and other.is_upper) or (self.is_upper and other.is_lower)

    def lacking_in(self, other: "Writing") -> list[str]:
        """Which of capitals, punctuation and digits this side has and the other hardly has."""
        counts = self._counts.items()
        return [trait for trait, count in counts if count > _ONE_SIDED * other._counts[trait]]
