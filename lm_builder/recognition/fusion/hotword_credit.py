"""Credit for hotwords: paid letter by letter, and taken back if the phrase is not completed."""

from collections.abc import Mapping
from typing import NamedTuple

_PER_LETTER, _MOST = 0.6, 8.0
"""In nats. A short word gets little, since many other words sound like it."""


class Matches(NamedTuple):
    """How far a text has come with the hotwords."""

    earned: float = 0.0
    """By the phrases that are complete."""
    begun: tuple[str, ...] = ()
    """The last words, each with its space, wherever a longer phrase starts with them."""


class HotwordCredit:
    """Normalised phrases with their boosts."""

    def __init__(self, hotwords: Mapping[str, float]):
        # A boost below zero is a wish to see less of the phrase, so it gets no usual credit.
        self._whole = {
            phrase: boost if boost < 0 else boost + min(_PER_LETTER * len(phrase), _MOST)
            for phrase, boost in hotwords.items()
        }
        self._advances: dict[str, float] = {}
        for phrase, credit in self._whole.items():
            for length in range(1, len(phrase) + 1):
                known = self._advances.get(phrase[:length], 0.0)
                self._advances[phrase[:length]] = max(known, credit * length / len(phrase))
        self.most_per_letter = max([0.0, *(self._whole[one] / len(one) for one in self._whole)])

    def __bool__(self) -> bool:
        return bool(self._whole)

    def after_word(self, matches: Matches, word: str) -> Matches:
        """The matches once a word has ended."""
        if not self:
            return matches
        texts = [before + word for before in ("", *matches.begun)]
        earned = matches.earned + sum(self._whole.get(text, 0.0) for text in texts)
        return Matches(earned, tuple(f"{text} " for text in texts if f"{text} " in self._advances))

    def credit(self, matches: Matches, open_word: str) -> float:
        """What is earned, and the advance on the best phrase that the open word may go on to."""
        if not self:
            return 0.0
        texts = (before + open_word for before in ("", *matches.begun))
        return matches.earned + max(self._advances.get(text, 0.0) for text in texts)
