"""Subtitles: SubRip (`.srt`) and WebVTT (`.vtt`)."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from corpora.reading.in_memory import Source
from corpora.support.errors import InputError

_TIME = r"(?:[0-9]{1,4}:){1,2}[0-9]{1,2}(?:[.,:][0-9]{1,3})?"
_match_timing = re.compile(rf"({_TIME})\s*-->\s*({_TIME})(?:\s|$)").match
_opens_other_block = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)").match
_OWN_LINE = "\0"
_NOT_SPOKEN = re.compile(
    r"<rt>[^<>]*+(?:</rt>)?"  # A ruby text repeats its base.
    r"|</?[a-zA-Z0-9][^<>]*+>"
    r"|\{[^{}]*+\}"  # Positions and styles, such as {\an8}.
    r"|\[[^\[\]]*+\]|\([^()]*+\)"  # Sounds and manners of speech.
    r"|[♪♫]"
)
_NEW_SPEAKER = re.compile(r"^ *(?:[-–—]+|>>+) *", re.MULTILINE)
_SPEAKER_LABEL = re.compile(r"^ *([^\W\d][\w .'-]{1,30}):(?: |$)", re.MULTILINE)


@dataclass
class _Cue:
    line: int
    start: str
    end: str
    texts: list[str] = field(default_factory=list)


def subtitle_format(lines: list[str]) -> str | None:
    """`vtt` or `srt`, if a file that starts with these lines, none of them blank, is one."""
    if lines[0].split()[0] == "WEBVTT":
        return "vtt"
    first = lines[1] if lines[0].isdecimal() and len(lines) > 1 else lines[0]
    return "srt" if _match_timing(first) else None


def subtitle_sentences(lines: Iterable[tuple[int, str]], path: Source) -> Iterator[tuple[int, str]]:
    """What each speaker says in each cue, without markup, labels or the names of sounds."""
    shown, shown_until = "", ""
    for cue in _cues(lines, path):
        said = html.unescape(_NOT_SPOKEN.sub("", "\n".join(cue.texts)))
        texts = [text for line in said.split("\n") if (text := " ".join(line.split()))]
        # Automatic captions roll: a cue starts with the line on which the last one ended.
        rolls = cue.start == shown_until and "." in cue.start and texts[:1] == [shown]
        shown, shown_until = texts[-1] if texts else "", cue.end
        spoken = _NEW_SPEAKER.sub(f"{_OWN_LINE}\n", "\n".join(texts[rolls:]))
        for turn in _SPEAKER_LABEL.sub(_drop_label, spoken).split(_OWN_LINE):
            if words := turn.split():
                yield cue.line, " ".join(words)


def _drop_label(found: re.Match[str]) -> str:
    return _OWN_LINE if found[1].isupper() else found[0]


def _cues(lines: Iterable[tuple[int, str]], path: Source) -> Iterator[_Cue]:
    """Blank lines are not relied on, since files have too many of them or too few."""
    cue, is_vtt, in_other_block = None, False, False
    before = ["", ""]  # The two lines above this one.
    for number, line in lines:
        line = line.lstrip("\ufeff").strip()
        if timing := _match_timing(line):
            if cue:
                has_name = is_vtt and before[1].strip() and not before[0] and not in_other_block
                if cue.texts and (has_name or (not is_vtt and cue.texts[-1].isdecimal())):
                    cue.texts.pop()
                yield cue
            cue, in_other_block = _Cue(number + 1, timing[1], timing[2]), False
        elif not line:
            in_other_block = False
        elif _opens_other_block(line) and (line[0] == "W" or (is_vtt and not before[1].strip())):
            is_vtt = in_other_block = True
        elif in_other_block:
            pass
        elif ("-->" in line and line[0].isdecimal()) or not (cue or is_vtt or line.isdecimal()):
            raise InputError(
                f"expected times such as 00:01:02,500 --> 00:01:04,000, not {line!r:.60}; correct "
                "the line, or set `format: text` (--format text) if these are no subtitles",
                path,
                number,
            )
        elif cue:
            cue.texts.append(line)
        # Automatic captions leave a cue's first line empty; what follows it is no name.
        before = [before[1], line or ("" if not cue or cue.texts else " ")]
    if cue:
        yield cue
