"""Guessing how a morph sounds from the words that hold its letters."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, islice

from lm_builder.recognition.pronunciations.lexicon_file import Phones

_ENOUGH_EXAMPLES = 50


class Analogy:
    """Looks letters up in aligned words; `phones_before` is what `align` gives."""

    def __init__(
        self,
        words: Sequence[str],
        pronunciations: Sequence[Phones],
        phones_before: Sequence[Sequence[int]],
    ):
        self._text = "\n".join(words)
        self._starts = [0, *accumulate(len(word) + 1 for word in words)]
        self._pronunciations, self._phones_before = pronunciations, phones_before
        self._examples: dict[str, Counter[Phones]] = {}

    def guess(self, morph: str) -> Phones:
        """The commonest sounds of its longest attested parts; none if a letter is in no word."""
        phones: Phones = ()
        while morph:
            length = len(morph)
            while length and not self._sounds(morph[:length]):
                length -= 1
            if not length:
                return ()
            sounds = [sound for sound, _ in self._sounds(morph[:length]).most_common(2)]
            morph = morph[length:]
            # A morph needs a phone, even if its letters are silent more often than not.
            phones += sounds[0] if sounds[0] or phones or morph else sounds[-1]
        return phones

    def _sounds(self, letters: str) -> Counter[Phones]:
        if letters not in self._examples:
            sounds = self._examples[letters] = Counter()
            for found in islice(re.finditer(re.escape(letters), self._text), _ENOUGH_EXAMPLES):
                word = bisect_right(self._starts, found.start()) - 1
                start, end = (
                    self._phones_before[word][place - self._starts[word]] for place in found.span()
                )
                sounds[self._pronunciations[word][start:end]] += 1
        return self._examples[letters]
