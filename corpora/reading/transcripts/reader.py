"""The one reader of transcripts, from files or from memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from corpora.reading.lines import read_lines
from corpora.reading.transcripts.ctm import COMMENT, ctm_utterances
from corpora.reading.transcripts.line_formats import (
    is_ignored,
    kaldi_utterances,
    stm_utterances,
    trn_utterances,
)
from corpora.reading.transcripts.records import (
    Role,
    as_text,
    dict_records,
    file_records,
    record_utterances,
)
from corpora.reading.transcripts.telling import guess_format
from corpora.reading.transcripts.utterance import (
    NumberedLines,
    Origin,
    TranscriptFormat,
    Transcripts,
    Utterance,
)
from corpora.support.errors import InputError

Source = Path | str | Mapping[Any, Any] | Iterable[Any]
"""A path; a dict from ids to texts or lists of words; or a list of lines, word lists or dicts."""
FormatChooser = Callable[[TranscriptFormat | None], TranscriptFormat | None]

FORMATS: tuple[TranscriptFormat, ...] = get_args(TranscriptFormat)
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 10_000
_READERS: dict[str, Callable[[NumberedLines, Origin], Iterator[Utterance]]] = {
    "kaldi": kaldi_utterances,
    "nbest": kaldi_utterances,
    "trn": trn_utterances,
    "stm": stm_utterances,
    "ctm": ctm_utterances,
}


def read_transcripts(
    source: Source,
    layout: TranscriptFormat | None = None,
    *,
    column: str | None = None,
    encoding: str = "utf-8",
    role: Role = "reference",
    choose: FormatChooser = lambda guess: guess,
) -> Transcripts:
    """Read utterances. Without a `layout`, the first lines tell it, and `choose` has a say.

    `column` names the text of a table, of JSON Lines or of dicts.
    """
    if layout is not None and layout not in FORMATS:
        raise InputError(f"unknown format {layout!r:.40}; choose from {', '.join(FORMATS)}")
    origin = origin_of(source, f"the {role} in memory")
    if isinstance(origin, Path):
        lines: Iterator[tuple[int, str]] = read_lines(origin, encoding)
    elif isinstance(source, Mapping):
        layout = "nbest" if layout == "nbest" else "kaldi"
        return Transcripts.of(_mapped(source, layout, origin), layout, origin)
    else:
        items = _listed(source, origin)
        if items and isinstance(items[0], Mapping):
            records = dict_records(items, origin, column, role)
            return Transcripts.of(record_utterances(records), layout or "jsonl", origin)
        if layout is None and not all(isinstance(item, str) for item in items):
            layout = "text"
        lines = ((line, as_text(item, origin, line)) for line, item in enumerate(items, 1))
    # Files that were joined end to end have a byte order mark where each began.
    lines = ((line, text.lstrip("\ufeff").rstrip("\r\n")) for line, text in lines)
    if layout is None:
        top, sample = _first_lines(lines)
        lines, layout = chain(top, lines), choose(guess_format(sample))
    if layout is None:
        raise InputError(
            "every line starts or ends with what may be an id; add --format kaldi for ids at the "
            "start, --format trn for `(ID)` at the end, or --format text to take them as words",
            origin,
        )
    utterances: Iterable[Utterance]
    if layout == "text":
        utterances = (Utterance("", text, line) for line, text in lines)
    elif layout in _READERS:
        utterances = _READERS[layout](lines, origin)
    else:
        utterances = record_utterances(file_records(lines, origin, layout, column, role))
    return Transcripts.of(utterances, layout, origin)


def transcript_sentences(path: Path, encoding: str, layout: str) -> Iterator[tuple[int, str]]:
    """Stream the text of each utterance of a Kaldi, n-best, trn, stm or CTM file, by line."""
    for utterance in _READERS[layout](read_lines(path, encoding), path):
        if not is_ignored(utterance):
            yield utterance.line, utterance.text


def origin_of(source: object, in_memory: str) -> Origin:
    """The path of a source, or else the phrase `in_memory`."""
    return Path(source) if isinstance(source, str | PathLike) else in_memory


def _first_lines(lines: Iterator[tuple[int, str]]) -> tuple[list[tuple[int, str]], list[str]]:
    """The lines that were taken, and those of them that say something."""
    top, sample = [], []
    for line, text in lines:
        top.append((line, text))
        if (text := text.strip()) and not text.startswith(COMMENT):
            # An id may stand at either end of a long line.
            half = _SAMPLE_CHARACTERS // 2
            sample.append(text if len(text) <= 2 * half else text[:half] + text[-half:])
        if len(sample) == _SAMPLE_LINES:
            break
    return top, sample


def _listed(source: Any, origin: Origin) -> list[Any]:
    if isinstance(source, bytes | set | frozenset) or not isinstance(source, Iterable):
        raise InputError(f"expected a path, a list or a dict, not {source!r:.60}", origin)
    return list(source)


def _mapped(texts: Mapping[Any, Any], layout: str, origin: Origin) -> Iterator[Utterance]:
    for number, (name, value) in enumerate(texts.items(), 1):
        if layout == "nbest" and not isinstance(value, str):
            for rank, hypothesis in enumerate(_listed(value, origin) or [""], 1):
                yield Utterance(f"{name}-{rank}", as_text(hypothesis, origin, number), number)
        else:
            yield Utterance(str(name), as_text(value, origin, number), number)
