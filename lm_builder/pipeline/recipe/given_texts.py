"""From the texts that a caller names, or holds in memory, to a recipe's values and back."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.reading.in_memory import LinesInMemory, PathOrLines, as_source
from corpora.support.errors import InputError
from corpora.support.paths import expand_paths
from lm_builder.pipeline.recipe.corpus_settings import as_seen_from

Texts = PathOrLines | Sequence[PathOrLines]

_FILE_KEYS = (
    "train", "dev", "test", "alphabet", "abbreviations", "tokens", "emissions", "references",
)  # fmt: skip


def text_entry(text: PathOrLines | None, name: str) -> Any:
    """A file's name, or `{"lines": ...}`."""
    if text is None:
        return None
    source = as_source(text, name)
    return {"lines": source} if isinstance(source, LinesInMemory) else str(source)


def text_entries(texts: Texts) -> list[Any]:
    """The entry of one text, or of each of several."""
    return [text_entry(text, "train") for text in _one_or_several(texts)]


def training_values(entries: Sequence[Any], selects: bool) -> dict[str, Any]:
    """`train` or `sources`. With `selects`, dev chooses how much to keep of each later text."""
    if len(entries) == 1:
        return {"train": entries[0]}
    names = [Path(entry).name if isinstance(entry, str) else "lines" for entry in entries]
    sources = [
        {"name": name if names.count(name) == 1 else f"{name} {number}", "train": entry}
        | ({"keep": "auto"} if selects and number > 1 else {})
        for number, (name, entry) in enumerate(zip(names, entries, strict=True), 1)
    ]
    return {"sources": sources}


def without_unset(values: Any) -> Any:
    """A recipe's values without the keys whose value is `None`."""
    if not isinstance(values, dict):
        return values
    return {key: without_unset(value) for key, value in values.items() if value is not None}


def seen_from(folder: Path, values: Any, key: str = "") -> Any:
    """A recipe's values as plain data, with each file named as a recipe in `folder` must."""
    if isinstance(values, dict):
        return {name: seen_from(folder, value, name) for name, value in values.items()}
    if isinstance(values, list | tuple):
        return [seen_from(folder, value, key) for value in values]
    is_file = isinstance(values, Path) or (key in _FILE_KEYS and isinstance(values, str))
    return as_seen_from(folder, str(values)) if is_file else values


def _one_or_several(texts: Texts) -> list[PathOrLines]:
    """A list is the lines of one text, unless it starts with a file or holds lists of sentences."""
    source = as_source(texts, "texts")
    if isinstance(source, Path):
        return [source]
    items = list(source.items)
    if not items:
        raise InputError("give a text to train on")
    return items if any(map(_is_a_text, items[:2])) else [items]


def _is_a_text(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return any(not isinstance(line, str) or " " in line for line in item)
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    try:
        # A sentence may be one word, so a bare name counts only if it is a file.
        is_path = "/" in item or "*" in item or Path(item).suffix
        return item in DEMO_TEXTS or Path(item).is_file() or bool(is_path and expand_paths([item]))
    except (InputError, OSError, ValueError, RuntimeError):
        return False
