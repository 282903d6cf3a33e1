"""JSON Lines: NeMo manifests, and Lhotse supervisions and cuts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpora.reading.lines import read_lines
from corpora.support.errors import InputError

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def json_sentences(path: Path, encoding: str, key: str | None) -> Iterator[tuple[int, str]]:
    """The text of each object, or of each supervision in it, with its line number."""
    for number, line in read_lines(path, encoding):
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            texts = list(_texts(json.loads(line, strict=False), key))
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"not JSON ({cause}); put one whole object on each line", path, number
            ) from error
        except ValueError as error:
            raise InputError(str(error), path, number) from error
        for text in texts:
            yield number, text


def _texts(record: Any, key: str | None) -> Iterator[str]:
    if not isinstance(record, dict):
        raise ValueError("expected a JSON object; put one whole object on each line")
    name = key or "text"
    if name in record:
        yield _checked(record[name], name)
    elif isinstance(record.get("supervisions"), list):
        for supervision in record["supervisions"]:
            yield from _texts(supervision, key)
    elif isinstance(record.get("tracks"), list):
        for track in record["tracks"]:
            yield from _texts(track.get("cut") if isinstance(track, dict) else None, key)
    elif not _is_untranscribed(record, key):
        keys = ", ".join(map(repr, record))
        raise ValueError(f"the object has no key {name!r}; set `column` to one of {keys:.200}")


def _is_untranscribed(record: dict[str, Any], key: str | None) -> bool:
    """Lhotse leaves `text` out of padding, and of a supervision with no transcript."""
    return record.get("type") == "PaddingCut" or (key is None and "recording_id" in record)


def _checked(text: Any, name: str) -> str:
    if text is None:
        return ""
    if not isinstance(text, str):
        raise ValueError(f"{name!r} holds {text!r:.60}, not a string; check `column`")
    if found := _NOT_TEXT.search(text):
        raise ValueError(f"{name!r} holds {found[0]!r}, which is not text; remove the escape")
    return text
