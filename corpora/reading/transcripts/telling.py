"""Telling the format of a transcript from its first lines."""

import re
from collections.abc import Sequence

from corpora.reading.transcripts.ctm import COMMENT, match_ctm
from corpora.reading.transcripts.ids import NUMERAL, Evidence, guess_ids
from corpora.reading.transcripts.line_formats import match_stm, match_trn
from corpora.reading.transcripts.records import header_delimiter
from corpora.reading.transcripts.utterance import TranscriptFormat

_JSON = re.compile(r'\[?\s*+\{\s*+"[^"\n]*+"\s*+:')
SAMPLE_LINES = 200
_DELIMITED_FIELD = re.compile(r"[^\s,;|]++[,;|]")
_NEARLY_ALL, _MOST = 0.9, 0.55
_TITLE_LINES = 3


def marked_format(lines: Sequence[str], share: float = _NEARLY_ALL) -> TranscriptFormat | None:
    """JSON Lines, CTM, stm or trn, if this `share` of the lines, none blank, has that form."""
    lines = [line for line in lines if not line.startswith(COMMENT)]
    if not lines:
        return None
    most = share * len(lines)
    if _JSON.match("".join(lines[:3])) or sum(map(bool, map(_JSON.match, lines))) >= most:
        return "jsonl"
    # Numbers that are spoken digits are whole; times have a fraction somewhere.
    timed = [found for found in map(match_ctm, lines) if found]
    segments = [found for found in map(match_stm, lines) if found]
    if len(timed) >= most and any("." in found[3] + found[4] for found in timed):
        return "ctm"
    if len(segments) >= most and any("." in found[4] + found[5] for found in segments):
        return "stm"
    ids = {found[2] for found in map(match_trn, lines) if found}
    if len(ids) >= most and not all(map(_may_be_an_aside, ids)):
        return "trn"
    return None


def guess_format(lines: Sequence[str]) -> TranscriptFormat | None:
    """The format of a transcript, or nothing if it is in doubt whether its lines have ids."""
    # A damaged line is to be named by the format's reader, not to make the file plain text.
    if found := marked_format(lines, _MOST):
        return found
    for line in lines[:_TITLE_LINES]:
        if delimiter := header_delimiter(line):
            return "tsv" if delimiter == "\t" and not line.startswith('"') else "csv"
    evidence, separator = guess_ids(lines)
    if separator.strip():
        return "csv"
    if evidence >= Evidence.LIKELY:
        if all(map(_DELIMITED_FIELD.match, lines)):
            return "csv"
        tabs = {line.count("\t") for line in lines}
        return "tsv" if len(tabs) == 1 and min(tabs) > 1 else "kaldi"
    last_ids = {found[2] for found in map(match_trn, lines) if found}
    if len(last_ids) == len(lines) > 1:
        return None if any(map(str.isalpha, last_ids)) else "trn"
    return None if evidence is Evidence.DOUBTFUL else "text"


def _may_be_an_aside(token: str) -> bool:
    """Prose ends in `(laughs)` or `(1990)`."""
    return token.isalpha() or bool(NUMERAL.fullmatch(token) and not token.startswith("0"))
