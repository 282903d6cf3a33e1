"""Lists of recordings: Kaldi's `wav.scp`, and the manifests of NeMo and Lhotse."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines
from corpora.reading.transcripts.records import record_utterances
from corpora.support.errors import InputError
from lm_builder.recognition.acoustic.audio.recording import Recording

_NEMO_PATH = "audio_filepath"
_NEVER_RUN = "is a command, and commands are never run; save its output as a file and list that"


def read_wav_scp(path: Path) -> list[Recording]:
    """Lines of an id and a file. A `segments` file beside them cuts them into utterances."""
    recordings = []
    for line, text in _filled_lines(path):
        name, *rest = text.split(maxsplit=1)
        if not rest:
            raise InputError("expected an id and then a file", path, line)
        source: Path | InputError = _located(rest[0], path)
        if text.endswith("|"):
            source = InputError(f"{name} {_NEVER_RUN}", path, line)
        recordings.append(Recording(name, source))
    segments = path.with_name("segments")
    if path.name == "wav.scp" and segments.is_file():
        return list(_segments(segments, {recording.name: recording for recording in recordings}))
    return recordings


def _segments(path: Path, recordings: dict[str, Recording]) -> Iterator[Recording]:
    for line, text in _filled_lines(path):
        try:
            name, whole, start, end = text.split()
            seconds = None if float(end) == -1 else _time(float(end) - float(start))
            yield replace(recordings[whole], name=name, start=_time(start), seconds=seconds)
        except (ValueError, KeyError) as error:
            raise InputError(
                "expected an id, a recording of wav.scp, a start and a later end", path, line
            ) from error


def read_manifest(source: Source) -> list[Recording]:
    """NeMo's entries, or Lhotse's recordings or cuts, with the ids that `wer` gives their texts."""
    lines = list(_filled_lines(source))
    recordings: list[Recording] = []
    nemo_lines, nemo_places = [], []
    for line, text in lines:
        try:
            record = json.loads(text, strict=False)
            if _NEMO_PATH in record:
                nemo_lines.append((line, text))
                nemo_places.append(len(recordings))
                recordings.append(_nemo(record, source))
            else:
                recordings += _lhotse(record, source, line)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"expected one JSON object on the line: a NeMo entry with `{_NEMO_PATH}`, or a "
                "Lhotse recording, or a cut that has one",
                source,
                line,
            ) from error
    named = record_utterances(nemo_lines, source, "jsonl", _NEMO_PATH, "reference")
    for place, utterance in zip(nemo_places, named, strict=True):
        recordings[place] = replace(recordings[place], name=utterance.name)
    return recordings


def _nemo(record: dict[str, Any], manifest: Source) -> Recording:
    whole = Recording("", _located(record[_NEMO_PATH], manifest))
    if record.get("offset") is None:
        return whole
    seconds = _time(record.get("duration") or 0) or None
    return replace(whole, start=_time(record["offset"]), seconds=seconds)


def _lhotse(record: dict[str, Any], manifest: Source, line: int) -> Iterator[Recording]:
    """A cut gives one utterance for each supervision, or else one for all of it."""
    recording = record if "sources" in record else record["recording"]
    for part in record.get("supervisions") or [record]:
        name, wanted = str(part["id"]), part.get("channel", record.get("channel"))
        channels = [wanted] if isinstance(wanted, int) else wanted
        files = [
            file
            for file in recording["sources"]
            if not channels or set(channels) & set(file["channels"])
        ]
        if len(files) != 1 or files[0]["type"] != "file" or recording.get("transforms"):
            is_command = any(file["type"] == "command" for file in files)
            reason = _NEVER_RUN if is_command else "is not one plain file; save its audio as one"
            yield Recording(name, InputError(f"{name} {reason}", manifest, line))
            continue
        start = record.get("start", 0) + (0 if part is record else part["start"])
        yield Recording(
            name,
            _located(files[0]["source"], manifest),
            start=_time(max(start, 0)),
            seconds=None if part is recording else _time(part["duration"]),
            channels=tuple(map(files[0]["channels"].index, channels)) if channels else None,
        )


def _filled_lines(source: Source) -> Iterator[tuple[int, str]]:
    stripped = ((line, text.lstrip("\ufeff").strip()) for line, text in read_lines(source))
    return ((line, text) for line, text in stripped if text)


def _time(value: Any) -> float:
    if not 0 <= (seconds := float(value)) < math.inf:
        raise ValueError(value)
    return seconds


def _located(written: str, listing: Source) -> Path:
    """Beside the list if it is there, and else from the working folder, as Kaldi has it."""
    path = Path(written)
    beside = listing.parent / path if isinstance(listing, Path) else path
    return beside if beside.exists() else path
