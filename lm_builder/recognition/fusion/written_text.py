"""Scoring text as a recognizer writes it: with case, punctuation and digits, a few bytes at a time.

The model sees the normalised words. What follows the last space can still change its normal form,
as `3.` does in `3.5`, so it is read afresh with each token.
"""

import codecs
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import regex

from corpora.normalize import Normalizer
from lm_builder.models.model import Model
from lm_builder.models.text_scorer.scorer import TextScorer
from lm_builder.recognition.fusion.hotword_credit import HotwordCredit, Matches
from lm_builder.recognition.hotwords import GivenHotwords, read_hotwords
from lm_builder.recognition.tuning import Weights

_FOREIGN_LETTER = -3.0
"""The log probability of each character of a number or of a word in another script: about what a
letter of a rare word gets, so that such words are neither avoided nor sought."""
_LEAST_SHARE_OF_A_SCRIPT = 0.1
_REMEMBERED = 1 << 15
_MAY_GO_ON = regex.compile(r"([\w\p{Cf}]['’-]?|\d[.,:])$")
_SPACES = bytes.maketrans(b"\t\n\r", b"   ")


class Score(NamedTuple):
    """What the weights of a search apply to."""

    log_probability: float = 0.0
    words: int = 0
    letters: int = 0
    hotword_credit: float = 0.0
    second_pass_gain: float = 0.0
    """By how much a second pass's log probability is the higher."""

    def mixed(self, weights: Weights) -> float:
        """The log probability, with a second pass's share of it."""
        return self.log_probability + (weights.second_pass_weight or 0.0) * self.second_pass_gain

    def weighted(self, weights: Weights) -> float:
        """What fusion adds to the recognizer's own log probability."""
        return (
            weights.lm_weight * self.mixed(weights)
            - weights.insertion_penalty * self.words
            + (weights.letter_bonus or 0.0) * self.letters
            + self.hotword_credit
        )


class _Words(NamedTuple):
    """The words up to a space."""

    state: bytes = b""
    log_probability: float = 0.0
    words: int = 0
    letters: int = 0
    matches: Matches = Matches()


class Written(NamedTuple):
    """A text so far. `Written()` is the empty one."""

    score: Score = Score()
    settled: _Words = _Words()
    tail: bytes = b""


class WrittenScorer:
    """A model and hotwords, for text in any tokens. Without a model, it only counts."""

    def __init__(self, model: Model | None, hotwords: GivenHotwords = None):
        self._scorer = TextScorer(model) if model else None
        letters = "".join(self._scorer.grammar.texts) if self._scorer else ""
        self.normalizer = (model and model.normalizer) or Normalizer(lowercase=_is_lower(letters))
        self.hotwords = HotwordCredit(read_hotwords(hotwords, self.normalizer))
        scripts = Counter(_script_of(letter) for letter in letters if letter.isalpha())
        least = _LEAST_SHARE_OF_A_SCRIPT * scripts.total()
        self._scripts = {script for script, count in scripts.items() if count >= least}
        self._after_unknown = self._scorer.advance(b"", b"\xff ").state if self._scorer else b""
        self._words_in = lru_cache(_REMEMBERED)(self._normalised)
        self._read = lru_cache(_REMEMBERED)(self._read_word)

    def extended(self, text: Written, more: bytes) -> Written:
        """The text with more bytes, which may end inside a letter."""
        if not more:
            return text
        *chunks, tail = (text.tail + more.translate(_SPACES)).split(b" ")
        settled = text.settled
        for chunk in chunks:
            settled = self._after(settled, self._words_in(chunk, True)[0])
        ended, open_word = self._words_in(tail, False)
        state, log_probability, words, letters, matches = self._after(settled, ended)
        if open_word:
            log_probability += self._read(state, open_word)[0]
        credit = self.hotwords.credit(matches, open_word)
        score = Score(log_probability, words + bool(open_word), letters + len(open_word), credit)
        return Written(score, settled, tail)

    def ended(self, text: Written) -> Score:
        """The score of a text that is complete."""
        state, log_probability, words, letters, matches = self.extended(text, b" ").settled
        ending = self._scorer.end(state) if self._scorer else 0.0
        return Score(log_probability + ending, words, letters, matches.earned)

    def score(self, text: str | bytes) -> Score:
        """The score of a whole text."""
        return self.ended(
            self.extended(Written(), text.encode() if isinstance(text, str) else text)
        )

    def spellable(self, text: str) -> str:
        """The normalised words of a text, but for those on which the model has no say."""
        return " ".join(word for word in self.normalizer.words(text) if not self._is_foreign(word))

    def _is_foreign(self, word: str) -> bool:
        return word[0].isdigit() or self._scripts.isdisjoint(map(_script_of, word))

    def _after(self, before: _Words, words: tuple[str, ...]) -> _Words:
        for word in words:
            log_probability, state = self._read(before.state, f"{word} ")
            before = _Words(
                state,
                before.log_probability + log_probability,
                before.words + 1,
                before.letters + len(word),
                self.hotwords.after_word(before.matches, word),
            )
        return before

    def _normalised(self, chunk: bytes, is_whole: bool) -> tuple[tuple[str, ...], str]:
        """The words of a chunk that have ended, and the one that may go on."""
        text = codecs.utf_8_decode(chunk, "replace", is_whole)[0]
        words = self.normalizer.words(text)
        if is_whole or not words or not _MAY_GO_ON.search(text):
            return tuple(words), ""
        return tuple(words[:-1]), words[-1]

    def _read_word(self, state: bytes, word: str) -> tuple[float, bytes]:
        if self._scorer is None:
            return 0.0, state
        if self._is_foreign(word):
            return _FOREIGN_LETTER * len(word), self._after_unknown
        return self._scorer.advance(state, word)[:2]


def _is_lower(letters: str) -> bool:
    return letters == letters.lower()


@lru_cache(_REMEMBERED)
def _script_of(letter: str) -> str:
    """`LATIN`, `CYRILLIC`, `KANNADA` and so on."""
    return unicodedata.name(letter, "").partition(" ")[0]
