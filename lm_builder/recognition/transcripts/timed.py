"""Recognised words with their times and confidences, and the lines that print them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from corpora.support.errors import InputError
from corpora.support.settings import nearest

OUTPUT_FORMATS = ("kaldi", "ctm", "jsonl")


class TimedWord(NamedTuple):
    """A word, from `start` to `end` in seconds. Its confidence is between 0 and 1."""

    word: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Transcript:
    """What was recognised in one utterance."""

    words: list[TimedWord]

    @property
    def text(self) -> str:
        """The words, parted by spaces."""
        return " ".join([word.word for word in self.words])

    def __str__(self) -> str:
        return self.text


def check_output_format(name: str) -> None:
    """Refuse a format that `transcript_lines` does not write."""
    if name not in OUTPUT_FORMATS:
        raise InputError(f"unknown format {name!r:.40}; {nearest(name, OUTPUT_FORMATS)}")


def transcript_lines(transcripts: Iterable[tuple[str, Transcript]], layout: str) -> Iterator[str]:
    """Utterances by id as Kaldi `text`, as CTM or as JSON Lines."""
    check_output_format(layout)
    for name, transcript in transcripts:
        if layout == "kaldi":
            yield f"{name} {transcript.text}".rstrip()
        elif layout == "ctm":
            for word, start, end, confidence in transcript.words:
                yield f"{name} 1 {start:.3f} {end - start:.3f} {word} {confidence:.3f}"
        else:
            words = [
                TimedWord(word, *(round(number, 3) for number in numbers))._asdict()
                for word, *numbers in transcript.words
            ]
            record = {"id": name, "text": transcript.text, "words": words}
            yield json.dumps(record, ensure_ascii=False)
