"""JSON Lines: NeMo manifests, Lhotse supervisions and cuts, and documents."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError

_UTTERANCE_KEYS = {"audio_filepath", "recording_id", "duration"}
"""Without these, an object is a document, whose line ends part paragraphs."""
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def json_sentences(path: Source, encoding: str, key: str | None) -> Iterator[tuple[int, str]]:
    """The text of each object, or of each supervision in it, with its line number."""
    for number, text, record in json_records(read_lines(path, encoding), path, key):
        if "\n" in text and _UTTERANCE_KEYS.isdisjoint(record):
            yield from ((number, line) for line in paragraphs(text))
        else:
            yield number, text


def paragraphs(document: str) -> list[str]:
    """The lines of a document that hold something, or one empty line."""
    return [line for line in document.split("\n") if line and not line.isspace()] or [""]


def json_records(
    lines: Iterable[tuple[int, str]],
    path: Source | str,
    key: str | None,
    preferred: Sequence[str] = (),
) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each text with its line and the object that holds it.

    With no `key`, the `preferred` keys are tried in order before `text`.
    """
    names = [key] if key else [*preferred, "text"]
    for number, line in lines:
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            texts = list(_texts(json.loads(line, strict=False), names))
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"not JSON ({cause}); put one whole object on each line", path, number
            ) from error
        except ValueError as error:
            raise InputError(str(error), path, number) from error
        for text, record in texts:
            yield number, text, record


def _texts(record: Any, names: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(record, dict):
        raise ValueError("expected a JSON object; put one whole object on each line")
    for name in names:
        if name in record:
            yield _checked(record[name], name), record
            return
    if isinstance(record.get("supervisions"), list):
        for supervision in record["supervisions"]:
            yield from _texts(supervision, names)
    elif isinstance(record.get("tracks"), list):
        for track in record["tracks"]:
            yield from _texts(track.get("cut") if isinstance(track, dict) else None, names)
    elif not _is_untranscribed(record, names[-1]):
        keys = ", ".join(map(repr, record))
        raise ValueError(f"the object has no key {names[-1]!r}; set `column` to one of {keys:.200}")


def _is_untranscribed(record: dict[str, Any], key: str) -> bool:
    """Lhotse leaves `text` out of padding, and of a supervision with no transcript."""
    return record.get("type") == "PaddingCut" or (key == "text" and "recording_id" in record)


def _checked(text: Any, name: str) -> str:
    if text is None:
        return ""
    if not isinstance(text, str):
        raise ValueError(f"{name!r} holds {text!r:.60}, not a string; check `column`")
    if found := _NOT_TEXT.search(text):
        raise ValueError(f"{name!r} holds {found[0]!r}, which is not text; remove the escape")
    return text
