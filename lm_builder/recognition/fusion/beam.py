"""The beam search of one window, with the guards against early stops and loops."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from math import inf

from lm_builder.recognition.fusion.paths import (
    Merges,
    Path,
    Reading,
    Tokens,
    junction_after,
    plain_words,
)
from lm_builder.recognition.fusion.repetition import loop_start, rambles
from lm_builder.recognition.fusion.written_text import Written, WrittenScorer
from lm_builder.recognition.tuning import Weights

Options = Mapping[int, float]
"""The likeliest next tokens with their log probabilities, best first."""

DEFAULT_WEIGHTS = Weights(lm_weight=0.3, letter_bonus=0.3)
NO_MODEL = Weights(lm_weight=0.0, letter_bonus=0.0)

_WIDTH = 10.0
"""Hypotheses that lie so many nats behind are dropped."""
_END_MARGIN, _GO_ON_MARGIN = 1.0, 2.0
"""A text may end only where the recognizer finds the end within so many nats of its best token,
and go on only with a token that is not so many nats less likely than the end."""
_LEAST_SHARE_OF_LENGTH = 0.8
_MOST_ADVANCE = 0.3
"""After the same number of tokens, a hypothesis that has covered more of the speech has paid more,
so each letter gives it one LM weight while it competes for the beam. With more than this, long
common words that were never said would crowd out the speech."""
_TOKENS_OF_GRACE = 4
_TOKENS_BETWEEN_CHECKS = 8
_JUNCTIONS_KEPT = 4


def weights_from(given: Mapping[str, float | None], usual: Weights = DEFAULT_WEIGHTS) -> Weights:
    """The usual weights with those that are given."""
    if not usual.lm_weight and given.get("lm_weight"):
        # A bonus that was tuned without the model says nothing about one with it.
        usual = replace(DEFAULT_WEIGHTS, second_pass_weight=usual.second_pass_weight)
    return usual.with_given(given)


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
        self._advance = min(weights.lm_weight, _MOST_ADVANCE)
        bonus = max(weights.letter_bonus or 0, 0)
        self._most_per_letter = self._advance + bonus + scorer.hotwords.most_per_letter
        # The leader may yet have to give its advance on a hotword back.
        self._width = _WIDTH + scorer.hotwords.most
        self.live = [Path(0.0, (), b"", 0.0, Written())]
        self._merges = Merges()
        self._finished: dict[tuple[str, ...], Path] = {}
        self._abandoned: list[Path] = []

    def advance(self, options: Mapping[Tokens, Options]) -> None:
        """Take one more token. The search is over when nothing is `live`."""
        for path in self.live:
            after = options[path.tokens]
            if after.get(self._end_token, -inf) >= next(iter(after.values())) - _END_MARGIN:
                ended, key = self._ended(path, after[self._end_token]), plain_words(path.written)
                self._finished[key] = max(ended, self._finished.get(key, ended))
        if not (extended := self._best_extensions(options)) and not self._finished:
            self._abandoned += self.live
        self.live = [path for path in extended if self._may_go_on(path)]
        if self._finished:
            floor = self._floor(path.total for path in self._finished.values())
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

    def results(self, most: int | None = None) -> list[Reading]:
        """The whole texts, best first; or else the best hypothesis, with its loop cut off."""
        if not self._finished:
            best = max(self._abandoned)
            return [Reading.of(best.tokens[: loop_start(best.tokens, turns=2)], best.heard)]
        # Every token costs something, so a sum favours a text that leaves speech out.
        finished = self._finished.values()
        least = _LEAST_SHARE_OF_LENGTH * len(max(finished, key=_mean_heard).written)
        readings = self._merges.readings(path for path in finished if len(path.written) >= least)
        return list(islice(readings, most or self._size))

    def _ended(self, path: Path, log_probability: float) -> Path:
        heard = path.heard + log_probability
        fused = self._scorer.ended(path.text).weighted(self._weights) if self._is_fused else 0.0
        return path._replace(total=heard + fused, heard=heard)

    def _best_extensions(self, options: Mapping[Tokens, Options]) -> list[Path]:
        """Without merging, texts that differ only in earlier words would crowd out the others."""
        winners = dict(junction for path in self.live for junction in path.junctions)
        kept: list[Path] = []
        floor = -inf
        for bound, place, token in sorted(self._bounds(options), reverse=True):
            if bound < floor:
                break
            before = self.live[place]
            if any(winners[junction] is not there for junction, there in before.junctions):
                continue
            path = self._extended(before, token, options[before.tokens][token])
            if self._token_bytes[token].startswith(b" "):
                junction = junction_after(before, token)
                there, rival = path._replace(junctions=()), winners.get(junction)
                if rival and rival.total >= path.total:
                    self._merges.add(rival, there)
                    continue
                if rival:
                    self._merges.add(there, rival)
                    kept = [one for one in kept if junction not in dict(one.junctions)]
                winners[junction] = there
                passed = (*before.junctions, (junction, there))
                path = path._replace(junctions=passed[-_JUNCTIONS_KEPT:])
            kept.append(path)
            floor = self._floor(map(self._standing, kept))
        return heapq.nlargest(
            self._size, (path for path in kept if self._standing(path) >= floor), self._standing
        )

    def _bounds(self, options: Mapping[Tokens, Options]) -> Iterator[tuple[float, int, int]]:
        """The most that each extension can score. Most are thus out before the model is asked."""
        slack = max(-self._weights.insertion_penalty, 0)
        for place, path in enumerate(self.live):
            after, standing = options[path.tokens], self._standing(path)
            least = after.get(self._end_token, -inf) - _GO_ON_MARGIN
            for token, score in after.items():
                if score > least and (piece := self._token_bytes[token]):
                    bonus = slack + self._most_per_letter * _letters_in(piece)
                    yield standing + score + bonus, place, token

    def _extended(self, path: Path, token: int, log_probability: float) -> Path:
        piece, heard = self._token_bytes[token], path.heard + log_probability
        text = self._scorer.extended(path.text, piece) if self._is_fused else path.text
        total = heard + text.score.weighted(self._weights)
        return Path(total, (*path.tokens, token), path.written + piece, heard, text, path.junctions)

    def _standing(self, path: Path) -> float:
        return path.total + self._advance * path.text.score.letters

    def _floor(self, scores: Iterable[float]) -> float:
        """What a hypothesis must score to stay beside others."""
        best = sorted(scores, reverse=True)
        return max([best[0] - self._width, *best[self._size - 1 : self._size]])

    def _may_go_on(self, path: Path) -> bool:
        length = len(path.tokens)
        is_loop = loop_start(path.tokens) is not None or (
            length % _TOKENS_BETWEEN_CHECKS == 0 and rambles(plain_words(path.written))
        )
        if length < self._most_tokens and not is_loop:
            return True
        self._abandoned.append(path)
        return False


def _mean_heard(path: Path, free_tokens: int = 1) -> float:
    return path.heard / (len(path.tokens) + free_tokens)


@cache
def _letters_in(piece: bytes) -> int:
    return len(piece.decode(errors="replace"))
