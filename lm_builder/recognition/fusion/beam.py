"""The beam search of one window, with the guards against early stops and loops."""

import heapq
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from math import inf
from typing import NamedTuple

import regex

from lm_builder.recognition.fusion.written_text import Written, WrittenScorer
from lm_builder.recognition.tuning import Weights

Tokens = tuple[int, ...]
Options = Mapping[int, float]
"""The likeliest next tokens with their log probabilities, best first."""

DEFAULT_WEIGHTS = Weights(lm_weight=0.3, letter_bonus=0.3)
NO_MODEL = Weights(lm_weight=0.0, letter_bonus=0.0)

_WIDTH = 10.0
"""Hypotheses that lie so many nats behind are dropped."""
_END_MARGIN = 1.0
"""A text may end only where the recognizer finds the end within so many nats of its best token."""
_LEAST_SHARE_OF_LENGTH = 0.8
_TOKENS_OF_GRACE = 4
_LOOP_TOKENS, _LOOP_TURNS, _LONGEST_TURN = 24, 4, 60
_LEAST_SHARE_OF_NEW, _TOKENS_BETWEEN_CHECKS = 0.4, 8
_PUNCTUATION = regex.compile(r"\p{P}+(?= |$)")


class Path(NamedTuple):
    """A hypothesis."""

    total: float
    tokens: Tokens
    written: bytes
    heard: float
    """The recognizer's own log probability."""
    text: Written


def weights_from(given: Mapping[str, float | None], usual: Weights = DEFAULT_WEIGHTS) -> Weights:
    """The usual weights with those that are given. The bonus follows the LM weight."""
    stated = {name: value for name, value in given.items() if value is not None}
    base = usual if usual.lm_weight else DEFAULT_WEIGHTS
    scale = stated.get("lm_weight", usual.lm_weight) / base.lm_weight
    return Weights(**{name: value * scale for name, value in base.as_json().items()} | stated)


def loop_start(tokens: Sequence[int], turns: int = _LOOP_TURNS) -> int | None:
    """Where the second turn begins, if the tokens end by saying one thing over and over."""
    for period in range(1, min(_LONGEST_TURN, len(tokens) // turns) + 1):
        if tokens[-1] == tokens[-1 - period]:
            span = max(turns * period, _LOOP_TOKENS * turns // _LOOP_TURNS)
            if span <= len(tokens) and tokens[period - span :] == tokens[-span:-period]:
                start = len(tokens) - span
                while start and tokens[start - 1] == tokens[start - 1 + period]:
                    start -= 1
                return start + period
    return None


class Beam:
    """One search. It is given the recognizer's options, so several can share one network."""

    def __init__(
        self,
        scorer: WrittenScorer,
        weights: Weights,
        size: int,
        token_bytes: Mapping[int, bytes],
        end_token: int,
        most_tokens: int,
    ):
        self._scorer, self._weights, self._size = scorer, weights, size
        self._token_bytes, self._end_token, self._most_tokens = token_bytes, end_token, most_tokens
        self._is_fused = any(weights.as_json().values()) or bool(scorer.hotwords)
        self._most_per_letter = max(weights.letter_bonus or 0, 0) + scorer.hotwords.most_per_letter
        # The leader may yet have to give its advance on a hotword back.
        self._width = _WIDTH + scorer.hotwords.most
        self.live = [Path(0.0, (), b"", 0.0, Written())]
        self._best_totals: dict[object, float] = {}
        self._finished: dict[str, Path] = {}
        self._abandoned: list[Path] = []

    def advance(self, options: Mapping[Tokens, Options]) -> None:
        """Take one more token. The search is over when nothing is `live`."""
        for path in self.live:
            after = options[path.tokens]
            if after.get(self._end_token, -inf) >= next(iter(after.values())) - _END_MARGIN:
                ended, key = self._ended(path, after[self._end_token]), _plain(path.written)
                self._finished[key] = max(ended, self._finished.get(key, ended))
        self.live = [path for path in self._best_extensions(options) if self._may_go_on(path)]
        if self._finished:
            best = heapq.nlargest(self._size, self._finished.values())
            floor = self._floor([path.total for path in best])
            # A text that the recognizer likes better, token for token, is heard to its end.
            to_beat = max(map(_mean_heard, self._finished.values()))
            self.live = [path for path in self.live if path.total > floor] or [
                path for path in self.live[:1] if _mean_heard(path, _TOKENS_OF_GRACE) > to_beat
            ]

    @property
    def has_failed(self) -> bool:
        """Whether the best hypothesis looped or ran out of tokens, and may have missed speech."""
        best = max((path.total for path in self._finished.values()), default=-inf)
        return any(path.total > best for path in self._abandoned)

    def results(self) -> list[Path]:
        """The whole hypotheses, best first; or else the best one, with its loop cut off."""
        if not self._finished:
            best = max(self._abandoned)
            return [best._replace(tokens=best.tokens[: loop_start(best.tokens, turns=2)])]
        # Every token costs something, so a sum favours a text that leaves speech out.
        finished = self._finished.values()
        favourite = max(finished, key=_mean_heard)
        least = _LEAST_SHARE_OF_LENGTH * len(favourite.written)
        return heapq.nlargest(self._size, (path for path in finished if len(path.written) >= least))

    def _ended(self, path: Path, log_probability: float) -> Path:
        heard = path.heard + log_probability
        fused = self._scorer.ended(path.text).weighted(self._weights) if self._is_fused else 0.0
        return path._replace(total=heard + fused, heard=heard)

    def _best_extensions(self, options: Mapping[Tokens, Options]) -> list[Path]:
        """The model only lowers a score, so most candidates are out before it is asked."""
        slack = max(-self._weights.insertion_penalty, 0)
        bounds = [
            (path.total + score + slack + self._most_per_letter * _letters_in(piece), place, token)
            for place, path in enumerate(self.live)
            for token, score in options[path.tokens].items()
            if (piece := self._token_bytes[token])
        ]
        kept: dict[object, Path] = {}
        floor = -inf
        for bound, place, token in sorted(bounds, reverse=True):
            if bound < floor:
                break
            before, piece = self.live[place], self._token_bytes[token]
            path = self._extended(before, token, options[before.tokens][token])
            # Texts that differ only in how earlier words are written would crowd out the others.
            key = (_plain(before.written), token) if piece.startswith(b" ") else path.tokens
            if path.total > self._best_totals.get(key, -inf):
                kept[key], self._best_totals[key] = path, path.total
                totals = heapq.nlargest(self._size, (one.total for one in kept.values()))
                floor = self._floor(totals)
        return heapq.nlargest(self._size, (path for path in kept.values() if path.total >= floor))

    def _extended(self, path: Path, token: int, log_probability: float) -> Path:
        piece, heard = self._token_bytes[token], path.heard + log_probability
        text = self._scorer.extended(path.text, piece) if self._is_fused else path.text
        total = heard + text.score.weighted(self._weights)
        return Path(total, (*path.tokens, token), path.written + piece, heard, text)

    def _floor(self, best_totals: Sequence[float]) -> float:
        return max(
            best_totals[0] - self._width,
            best_totals[-1] if len(best_totals) == self._size else -inf,
        )

    def _may_go_on(self, path: Path) -> bool:
        is_loop = loop_start(path.tokens) is not None or _rambles(path)
        if len(path.tokens) < self._most_tokens and not is_loop:
            return True
        self._abandoned.append(path)
        return False


def _rambles(path: Path) -> bool:
    """Whether most of a text says again what it has said, in a loop that is not quite regular."""
    if len(path.tokens) % _TOKENS_BETWEEN_CHECKS:
        return False
    words = _plain(path.written).split()
    triples = set(zip(words, words[1:], words[2:], strict=False))
    return len(words) >= _LOOP_TOKENS and len(triples) < _LEAST_SHARE_OF_NEW * len(words)


def _mean_heard(path: Path, free_tokens: int = 1) -> float:
    return path.heard / (len(path.tokens) + free_tokens)


@cache
def _letters_in(piece: bytes) -> int:
    return len(piece.decode(errors="replace"))


@lru_cache(maxsize=4096)
def _plain(written: bytes) -> str:
    return " ".join(_PUNCTUATION.sub(" ", written.decode(errors="replace")).lower().split())
