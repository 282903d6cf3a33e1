"""Utterances with named fields: rows of tables, JSON objects, and dicts."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

from corpora.reading.formats.json_lines import json_records
from corpora.reading.formats.tables import (
    CSV_DELIMITERS,
    TEXT_HEADINGS,
    TableKind,
    headings,
    table_records,
)
from corpora.reading.transcripts.utterance import NumberedLines, Origin, Utterance

Role = Literal["reference", "hypothesis"]

# A recognizer's manifest often holds the reference too, as `text`.
TEXT_FIELDS: dict[Role, tuple[str, ...]] = {
    "reference": ("reference", "ref"),
    "hypothesis": ("pred_text", "pred text", "hypothesis", "hyp", "prediction"),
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
        has_id = not {*_ID_FIELDS, *_AUDIO_FIELDS}.isdisjoint(map(_key, names))
        has_text = not text_fields.isdisjoint(names)
        if len(names) > 1 and is_plain + has_id + has_text >= 2:
            return delimiter
    return None


def record_utterances(
    lines: NumberedLines, origin: Origin, layout: str, column: str | None, role: Role
) -> list[Utterance]:
    """Name each record by its id or else by its audio file, without folder and extension."""
    records: Iterable[tuple[int, str, Mapping[str, Any]]]
    if layout == "jsonl":
        keys = (*TEXT_FIELDS[role], "text", *TEXT_HEADINGS)
        records = json_records(lines, origin, column, keys)
    else:
        kind: TableKind = "tsv" if layout == "tsv" else "csv"
        records = table_records(lines, origin, column, kind, TEXT_FIELDS[role])
    utterances, firsts = [], []
    for line, text, record in records:
        fields = {_key(name): value for name, value in record.items()}
        utterances.append(Utterance(_name(fields), text, line, _field(fields, _SPEAKER_FIELDS)))
        first = "" if layout == "jsonl" else next(iter(record.values())).strip()
        firsts.append("" if first == text.strip() or " " in first else first)
    # Under any other heading, or none, a table's ids are in its first column.
    is_unnamed = not any(entry.name for entry in utterances)
    if is_unnamed and all(firsts) and len(set(firsts)) == len(firsts):
        named = zip(utterances, firsts, strict=True)
        utterances = [entry._replace(name=first) for entry, first in named]
    stems = [stem_of(utterance.name) for utterance in utterances]
    repeats = Counter(stems)
    return [
        utterance._replace(name=stem) if repeats[stem] == 1 else utterance
        for utterance, stem in zip(utterances, stems, strict=True)
    ]


@lru_cache(maxsize=256)
def _key(heading: str) -> str:
    return heading.lower().replace(" ", "_").replace("-", "_")


def _name(fields: Mapping[str, Any]) -> str:
    if name := _field(fields, _ID_FIELDS):
        return name
    if path := _field(fields, _AUDIO_FIELDS):
        offset = fields.get("offset")
        is_part = isinstance(offset, int | float) and offset > 0
        return f"{stem_of(path)}-{offset:.3f}" if is_part else path
    return ""


def _field(fields: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, str | int) and (text := str(value).strip()):
            return text
    return None


def stem_of(name: str) -> str:
    """The name of an audio file without folder and extension. Any other id stays as it is."""
    found = _AUDIO_FILE(name)
    return found[1] if found else name
