"""The formats with one utterance on each line: Kaldi's `text`, and sclite's trn and stm."""

import re
from collections.abc import Iterator

from corpora.reading.transcripts.alternations import with_first_reading
from corpora.reading.transcripts.ctm import COMMENT, NUMBER
from corpora.reading.transcripts.utterance import NumberedLines, Origin, Span, Utterance
from corpora.support.errors import InputError

IGNORED_SEGMENT = "IGNORE_TIME_SEGMENT_IN_SCORING"

# Sphinx writes a score after the id.
match_trn = re.compile(rf"(.*)\(\s*+([^\s()]++)(?:\s++{NUMBER})?\s*+\)\s*+").fullmatch
match_stm = re.compile(
    rf"\s*+(\S++)\s++(\S++)\s++(\S++)\s++({NUMBER})\s++({NUMBER})(?:\s++<[^\s>]*+>)?(?:\s(.*))?"
).fullmatch


def kaldi_utterances(lines: NumberedLines, _: Origin) -> Iterator[Utterance]:
    """Lines of `ID words`."""
    for line, text in lines:
        if fields := text.split(None, 1):
            yield Utterance(fields[0], fields[1] if len(fields) > 1 else "", line)


def trn_utterances(lines: NumberedLines, origin: Origin) -> Iterator[Utterance]:
    """Lines of `words (ID)`."""
    for line, text in _without_comments(lines):
        words, name = parse_trn(text, origin, line).groups()
        yield with_first_reading(Utterance(name, words.strip(), line), origin)


def stm_utterances(lines: NumberedLines, origin: Origin) -> Iterator[Utterance]:
    """Lines of `RECORDING CHANNEL SPEAKER START END [<LABELS>] words`."""
    for line, text in _without_comments(lines):
        recording, channel, speaker, start, end, words = parse_stm(text, origin, line).groups("")
        span = Span(recording, channel, float(start), float(end))
        name = f"{recording}-{channel}-{speaker}-{span.start:.3f}-{span.end:.3f}"
        yield with_first_reading(Utterance(name, words.strip(), line, speaker, span), origin)


def parse_trn(text: str, origin: Origin, line: int) -> re.Match[str]:
    """The words and the id of a trn line."""
    if found := match_trn(text):
        return found
    raise InputError(f"expected `words (ID)`, not a line that ends in {text[-60:]!r}", origin, line)


def parse_stm(text: str, origin: Origin, line: int) -> re.Match[str]:
    """The five fields and the words of an stm line."""
    if found := match_stm(text):
        return found
    raise InputError(
        "expected RECORDING CHANNEL SPEAKER START END and the words, with times such as 0.25, "
        f"not {text!r:.80}",
        origin,
        line,
    )


def is_ignored(utterance: Utterance) -> bool:
    """Whether an stm segment only marks a stretch that is not to be scored."""
    return utterance.span is not None and utterance.text.upper() == IGNORED_SEGMENT


def _without_comments(lines: NumberedLines) -> NumberedLines:
    stripped = ((line, text.strip()) for line, text in lines)
    return ((line, text) for line, text in stripped if text and not text.startswith(COMMENT))
