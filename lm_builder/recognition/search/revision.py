"""Putting a second pass's words in place of a first pass's, stretch by stretch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from lm_builder.recognition.acoustic.frames import LogProbabilities
from lm_builder.recognition.transcripts.timed import TimedWord, Transcript

_MOST_WORDS = 40
"""The list of a longer text would hold too few rivals for each word."""
_CONFIDENCE_IN_A_CHANGE = 0.5
"""The two passes disagree on it."""


class Stretch(NamedTuple):
    """Some seconds of an utterance, and the words that the first pass found in them."""

    start: float
    end: float
    words: Sequence[TimedWord]


def revised(
    batch: Sequence[tuple[LogProbabilities, Transcript]],
    frame_seconds: float,
    best_words: Callable[[list[LogProbabilities]], Iterable[Sequence[str]]],
) -> list[Transcript]:
    """Each transcript with the words that `best_words` finds in the stretches of its frames."""
    parts = [
        (number, part)
        for number, (frames, first) in enumerate(batch)
        for part in stretches(Stretch(0.0, len(frames) * frame_seconds, first.words))
    ]
    pieces = [
        batch[number][0][round(start / frame_seconds) : round(end / frame_seconds)]
        for number, (start, end, _) in parts
    ]
    transcripts = [Transcript([]) for _ in batch]
    for (number, part), words in zip(parts, best_words(pieces), strict=True):
        transcripts[number].words.extend(retimed(part, words))
    return transcripts


def stretches(whole: Stretch) -> Iterator[Stretch]:
    """Parts of a sentence's length, cut at the longest pauses."""
    words = whole.words
    if len(words) <= _MOST_WORDS:
        yield whole
        return
    margin = len(words) // 4
    cut = max(
        range(margin, len(words) - margin), key=lambda at: words[at].start - words[at - 1].end
    )
    middle = (words[cut - 1].end + words[cut].start) / 2
    yield from stretches(Stretch(whole.start, middle, words[:cut]))
    yield from stretches(Stretch(middle, whole.end, words[cut:]))


def retimed(stretch: Stretch, words: Sequence[str]) -> Iterator[TimedWord]:
    """Words that stay keep their times. New ones share the time of those that they replace."""
    old, done, new_done = stretch.words, 0, 0
    edits = Levenshtein.editops([one.word for one in old], words)
    for same in edits.as_matching_blocks():
        if replaced := old[done : same.a]:
            start, end = replaced[0].start, replaced[-1].end
        else:
            start = old[done - 1].end if done else stretch.start
            end = max(start, old[done].start if done < len(old) else stretch.end)
        yield from _spread(words[new_done : same.b], start, end)
        done, new_done = same.a + same.size, same.b + same.size
        yield from old[same.a : done]


def _spread(words: Sequence[str], start: float, end: float) -> Iterator[TimedWord]:
    letters = [0, *accumulate(map(len, words))]
    times = [start + (end - start) * count / max(letters[-1], 1) for count in letters]
    for word, span in zip(words, pairwise(times), strict=True):
        yield TimedWord(word, *span, _CONFIDENCE_IN_A_CHANGE)
