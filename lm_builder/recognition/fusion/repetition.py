"""Telling that a recognizer has got stuck."""

from collections.abc import Sequence

_LOOP_TOKENS, _LOOP_TURNS, _LONGEST_TURN = 24, 4, 60
_ENOUGH_WORDS, _LEAST_SHARE_OF_NEW = 24, 0.4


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


def rambles(words: Sequence[str]) -> bool:
    """Whether most of a text says again what it has said, in a loop that is not quite regular."""
    triples = set(zip(words, words[1:], words[2:], strict=False))
    return len(words) >= _ENOUGH_WORDS and len(triples) < _LEAST_SHARE_OF_NEW * len(words)
