"""Credit for hotwords: paid letter by letter, and taken back if the phrase is not completed.

A phrase is paid once in a text, or a large boost would pay for saying it over and over.
"""

from collections.abc import Mapping
from typing import NamedTuple

_PER_LETTER, _MOST = 0.6, 8.0
"""In nats. A short word gets little, since many other words sound like it."""
_NO_ADVANCE = (0.0, "")


class Matches(NamedTuple):
    """How far a text has come with the hotwords."""

    earned: float = 0.0
    """By the phrases that are complete."""
    begun: tuple[str, ...] = ()
    """The last words, each with its space, wherever a longer phrase starts with them."""
    paid: frozenset[str] = frozenset()


class HotwordCredit:
    """Normalised phrases with their boosts."""

    def __init__(self, hotwords: Mapping[str, float]):
        # A boost below zero is a wish to see less of the phrase, so it gets no usual credit.
        self._whole = {
            phrase: boost if boost < 0 else boost + min(_PER_LETTER * len(phrase), _MOST)
            for phrase, boost in hotwords.items()
        }
        self._advances: dict[str, tuple[float, str]] = {}
        for phrase, credit in self._whole.items():
            for length in range(1, len(phrase) + 1):
                known = self._advances.get(phrase[:length], _NO_ADVANCE)
                self._advances[phrase[:length]] = max(
                    known, (credit * length / len(phrase), phrase)
                )
        self.most = max([0.0, *self._whole.values()])
        self.most_per_letter = max([0.0, *(self._whole[one] / len(one) for one in self._whole)])

    def __bool__(self) -> bool:
        return bool(self._whole)

    def tokens_among(self, token_bytes: Mapping[int, bytes], count: int) -> list[int]:
        """Those of the first `count` tokens that are part of a wanted phrase, in any usual case."""
        words = {word for one, credit in self._whole.items() if credit > 0 for word in one.split()}
        forms = (f" {form}".encode() for one in words for form in (one, one.title(), one.upper()))
        parts = {
            form[start:end]
            for form in forms
            for end in range(len(form) + 1)
            for start in range(end)
        }
        return [token for token in range(count) if token_bytes[token] in parts] if parts else []

    def after_word(self, matches: Matches, word: str) -> Matches:
        """The matches once a word has ended."""
        if not self:
            return matches
        texts = [before + word for before in ("", *matches.begun)]
        due = {text: self._whole.get(text, 0.0) for text in texts if text not in matches.paid}
        return Matches(
            matches.earned + sum(due.values()),
            tuple(f"{text} " for text in texts if f"{text} " in self._advances),
            matches.paid.union(text for text, credit in due.items() if credit > 0),
        )

    def credit(self, matches: Matches, open_word: str) -> float:
        """What is earned, and the advance on the best phrase that the open word may go on to."""
        if not self:
            return 0.0
        texts = (before + open_word for before in ("", *matches.begun))
        advances = (self._advances.get(text, _NO_ADVANCE) for text in texts)
        return matches.earned + max(0 if of in matches.paid else one for one, of in advances)
