"""Utterances with named fields: rows of tables, JSON objects, and dicts."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from corpora.reading.formats.tables import CSV_DELIMITERS, TEXT_HEADINGS, headings
from corpora.reading.transcripts.utterance import NumberedLines, Origin, Utterance
from corpora.support.errors import InputError

Role = Literal["reference", "hypothesis"]
Record = tuple[int, str, Mapping[str, Any]]
"""A line number, the text, and all the fields."""

# A recognizer's manifest often holds the reference too, as `text`.
TEXT_FIELDS: dict[Role, tuple[str, ...]] = {
    "reference": ("reference", "ref"),
    "hypothesis": ("pred_text", "hypothesis", "hyp", "prediction"),
}
_ID_FIELDS = ("id", "utt_id", "utterance_id", "uttid", "utterance", "utt", "key")
_AUDIO_FIELDS = (
    "audio_filepath", "audio_path", "wav_filename", "file_name", "filename", "path", "file",
    "audio", "wav",
)  # fmt: skip
_SPEAKER_FIELDS = ("speaker", "speaker_id", "spk_id", "spk", "client_id")
_AUDIO_FILE = re.compile(r"(?i)(?:.*[/\\])?(.+)\.(?:wav|flac|mp3|ogg|opus|m4a|sph)").fullmatch


def header_delimiter(line: str) -> str | None:
    """The delimiter under which a line names the columns of a table of transcripts."""
    text_fields = {*TEXT_HEADINGS, *TEXT_FIELDS["reference"], *TEXT_FIELDS["hypothesis"]}
    for delimiter in sorted(CSV_DELIMITERS, key=line.count, reverse=True):
        names = [name for name in headings(line, delimiter) if name]
        is_plain = delimiter == "\t" or not any(" " in name for name in names)
        has_id = not {*_ID_FIELDS, *_AUDIO_FIELDS}.isdisjoint(names)
        if len(names) > 1 and not text_fields.isdisjoint(names) and (is_plain or has_id):
            return delimiter
    return None


def file_records(
    lines: NumberedLines, origin: Origin, layout: str, column: str | None, role: Role
) -> Iterator[Record]:
    """The records of a table or of JSON Lines."""
    texts = [text for _, text in lines if text.strip()]
    if layout == "jsonl":
        return dict_records(map(json.loads, texts), origin, column, role)
    rows = csv.DictReader(texts, delimiter=header_delimiter(texts[0]) or ",")
    return dict_records(rows, origin, column, role)


def dict_records(
    rows: Iterable[Any], origin: Origin, column: str | None, role: Role
) -> Iterator[Record]:
    """The records of dicts in memory."""
    keys = (column,) if column else (*TEXT_FIELDS[role], *TEXT_HEADINGS)
    for number, row in enumerate(rows, 1):
        key = next((key for key in keys if isinstance(row, Mapping) and key in row), None)
        if key is None:
            raise InputError(
                f"expected a dict with the key {column or 'text'!r}, not {row!r:.80}",
                origin,
                number,
            )
        yield number, as_text(row[key], origin, number), row


def as_text(value: Any, origin: Origin, line: int) -> str:
    """A transcript that was given as a string or as a list of words."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable) and not isinstance(value, Mapping | set | frozenset):
        words = list(value)
        if all(isinstance(word, str) and " " not in word.strip() for word in words):
            return " ".join(words)
    raise InputError(
        f"expected a string or a list of single words, not {value!r:.60}; lists of hypotheses "
        "need the format nbest",
        origin,
        line,
    )


def record_utterances(records: Iterable[Record]) -> list[Utterance]:
    """Name each record by its id or else by its audio file, without folder and extension."""
    utterances = [
        Utterance(_name(fields, text), text, line, _field(fields, _SPEAKER_FIELDS))
        for line, text, fields in records
    ]
    stems = [_stem(utterance.name) for utterance in utterances]
    repeats = Counter(stems)
    return [
        utterance._replace(name=stem) if repeats[stem] == 1 else utterance
        for utterance, stem in zip(utterances, stems, strict=True)
    ]


def _name(fields: Mapping[str, Any], text: str) -> str:
    if name := _field(fields, _ID_FIELDS):
        return name
    if path := _field(fields, _AUDIO_FIELDS):
        offset = fields.get("offset")
        is_part = isinstance(offset, int | float) and offset > 0
        return f"{_stem(path)}-{offset:.3f}" if is_part else path
    # In a table with no header, the id comes first.
    return "" if fields.get("1") == text else _field(fields, ("1",)) or ""


def _field(fields: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, str | int) and (text := str(value).strip()):
            return text
    return None


def _stem(name: str) -> str:
    found = _AUDIO_FILE(name)
    return found[1] if found else name
