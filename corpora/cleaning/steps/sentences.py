"""Cutting paragraphs into sentences, and joining lines that were wrapped."""

import re
from collections.abc import Iterator

import sentencex

from corpora.cleaning.numbers.speller import NumberSpeller

_STOPS, _CLOSERS = tuple(".!?…:。！？।॥؟։።"), " \t\r\xa0\"'”“’»«)]"
_INNER_END = re.compile(r"[.!?…。！？।॥؟։።][^\w.!?…]*+\w")
_FIRST_LETTER = re.compile(r"\w")
_LIST_NUMBER = re.compile(r"\s*\d{1,3}(?:\.\d{1,2})*\.\s*")
_MOST_WRAPPED_LINES = 40
_END_REACH = 12


def is_punctuated(sentence: str) -> bool:
    """Whether it ends as a written sentence does."""
    return sentence.rstrip(_CLOSERS).endswith(_STOPS)


def unwrap(lines: list[str]) -> list[str]:
    """Join the lines of a sentence that starts with a capital and ends, lines later, in a stop.

    Transcripts, which have neither, stay as they are.
    """
    joined, start = [], 0
    while start < len(lines):
        end = start + 1
        if not is_punctuated(lines[start]) and not lines[start].islower():
            end = _end_of_wrapped(lines, start)
        joined.append(" ".join(lines[start:end]))
        start = end
    return joined


def _end_of_wrapped(lines: list[str], start: int) -> int:
    end = start + 1
    for row in range(start + 1, min(start + _MOST_WRAPPED_LINES, len(lines))):
        previous, line = lines[row - 1].rstrip(), lines[row].lstrip()
        # A name may start a line, but then only a full line or a comma shows the wrapping.
        is_full = 55 <= len(previous) <= 80 and previous.rsplit(maxsplit=1)[-1].islower()
        goes_on = line[:1].islower() or previous.endswith(",") or (is_full and line[:1].isalnum())
        if not (previous and line and goes_on) or is_punctuated(previous):
            break
        if is_punctuated(line) or _INNER_END.search(line):
            end = row + 1
    return end


def split_sentences(paragraph: str, language: str, speller: NumberSpeller | None) -> Iterator[str]:
    """The sentences of one line, without the number that it has in a list.

    sentencex also cuts after ordinals and after abbreviations that it does not know, so those
    cuts are undone.
    """
    if not _INNER_END.search(paragraph):
        yield paragraph
        return
    has_capitals = not paragraph.islower()
    pieces: list[str] = []
    for piece in sentencex.segment(language or "en", paragraph):
        if pieces and not _goes_on(pieces[-1], piece, has_capitals, speller):
            if len(pieces) > 1 or not _LIST_NUMBER.fullmatch(pieces[0]):
                yield "".join(pieces)
            pieces = []
        pieces.append(piece)
    yield "".join(pieces)


def _goes_on(before: str, after: str, has_capitals: bool, speller: NumberSpeller | None) -> bool:
    end = before.rstrip()[-_END_REACH:]
    if speller and speller.ends_in_ordinal(end, len(end)):
        return True
    first = _FIRST_LETTER.search(after)
    if first is None:
        return True
    if first[0].islower():
        return has_capitals or bool(re.search(r"\d\.$", end))
    # As in a date, or in `p. 5`.
    return first[0].isdigit() and bool(re.search(r"(?:\d|\b\w)\.$", end))
