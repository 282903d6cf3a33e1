"""The one reader of transcripts, from files or from memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from itertools import chain
from typing import Any, get_args

from corpora.reading import in_memory
from corpora.reading.lines import read_lines
from corpora.reading.transcripts.ctm import COMMENT, ctm_utterances
from corpora.reading.transcripts.line_formats import (
    is_ignored,
    kaldi_utterances,
    stm_utterances,
    trn_utterances,
)
from corpora.reading.transcripts.records import Role, record_utterances
from corpora.reading.transcripts.telling import SAMPLE_LINES, guess_format
from corpora.reading.transcripts.utterance import (
    NumberedLines,
    Origin,
    TranscriptFormat,
    Transcripts,
    Utterance,
)
from corpora.support.errors import InputError

Source = in_memory.PathOrLines
"""A path; a dict from ids to texts or lists of words; or a list of lines, word lists or dicts."""
FormatChooser = Callable[[TranscriptFormat | None], TranscriptFormat | None]

FORMATS: tuple[TranscriptFormat, ...] = get_args(TranscriptFormat)
_SAMPLE_CHARACTERS = 10_000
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
    check_format(layout)
    origin = in_memory.as_source(source, f"the {role} in memory")
    if isinstance(source, Mapping):
        layout = "nbest" if layout == "nbest" else "kaldi"
        return Transcripts.of(_mapped(source, layout, origin), layout, origin)
    # Files that were joined end to end have a byte order mark where each began.
    lines: NumberedLines = (
        (line, text.lstrip("\ufeff")) for line, text in read_lines(origin, encoding)
    )
    if layout is None:
        top, sample = _first_lines(lines)
        lines, layout = chain(top, lines), choose(guess_format(sample))
    if layout is None:
        raise InputError(
            "every line starts or ends with what may be an id; add --format kaldi for ids at the "
            "start, --format trn for `(ID)` at the end, or --format text to take them as words",
            origin,
        )
    if layout == "text":
        return Transcripts.of_lines(lines, origin)
    utterances: Iterable[Utterance]
    if layout in _READERS:
        utterances = _READERS[layout](lines, origin)
    else:
        utterances = record_utterances(lines, origin, layout, column, role)
    return Transcripts.of(utterances, layout, origin)


def transcript_sentences(
    path: in_memory.Source, encoding: str, layout: str
) -> Iterator[tuple[int, str]]:
    """Stream the text of each utterance of a Kaldi, n-best, trn, stm or CTM file, by line."""
    for utterance in _READERS[layout](read_lines(path, encoding), path):
        if not is_ignored(utterance):
            yield utterance.line, utterance.text


def check_format(layout: str | None) -> None:
    """Refuse a name that is no format of transcripts."""
    if layout is not None and layout not in FORMATS:
        raise InputError(f"unknown format {layout!r:.40}; choose from {', '.join(FORMATS)}")


def _first_lines(lines: NumberedLines) -> tuple[list[tuple[int, str]], list[str]]:
    """The lines that were taken, and those of them that say something."""
    top, sample = [], []
    for line, text in lines:
        top.append((line, text))
        if (text := text.strip()) and not text.startswith(COMMENT):
            # An id may stand at either end of a long line.
            half = _SAMPLE_CHARACTERS // 2
            sample.append(text if len(text) <= 2 * half else text[:half] + text[-half:])
        if len(sample) == SAMPLE_LINES:
            break
    return top, sample


def _mapped(texts: Mapping[Any, Any], layout: str, origin: Origin) -> Iterator[Utterance]:
    for number, (name, value) in enumerate(texts.items(), 1):
        if layout == "nbest" and isinstance(value, list | tuple):
            for rank, hypothesis in enumerate(value or [""], 1):
                yield Utterance(f"{name}-{rank}", _as_text(hypothesis, name, origin), number)
        else:
            yield Utterance(str(name), _as_text(value, name, origin), number)


def _as_text(value: Any, name: Any, origin: Origin) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable) and not isinstance(value, Mapping | Set):
        words = list(value)
        if all(isinstance(word, str) and " " not in word.strip() for word in words):
            return " ".join(words)
    raise InputError(
        f"expected a string or a list of single words for {name!r:.60}, not {value!r:.60}; lists "
        "of hypotheses need the format nbest",
        origin,
    )
