"""Short, distinct names for rows, safe as folder names."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from corpora.support.settings import Settings

# These speak for themselves, so their values stand without their keys.
_MAIN_KEYS = ("model", "grammar", "path", "size", "corpus_weight", "vocab_size", "order")
_BUDGETS = ("max_ngrams", "max_bytes")
_MAX_LABEL_CHARACTERS = 50


def labels(entries: Sequence[Settings]) -> list[str]:
    """`morfessor-0.3`: the type, the main settings, and those that set it apart from its like."""
    flattened = [_flatten(entry) for entry in entries]
    found = []
    for entry, values in zip(entries, flattened, strict=True):
        alike = [other for other in flattened if other["type"] == values["type"]]
        given = set(_given_keys(entry))
        parts = [values["type"]]
        parts += [_text(values[key]) for key in _MAIN_KEYS if key in given and key in values]
        for key, value in values.items():
            apart = any(other.get(key) != value for other in alike) or key in _BUDGETS
            if apart and key not in _MAIN_KEYS and key in given and value is not None:
                name = key.rpartition(".")[2].replace("_", "")
                parts.append(name if value is True else f"{name}-{_text(value, key)}")
        found.append(
            re.sub(r"[^\w.-]|_", "-", "-".join(filter(None, parts)))[:_MAX_LABEL_CHARACTERS]
        )
    return _distinct(found)


def label(entry: Settings) -> str:
    """The name of an entry that stands alone: it shows all that was set and is no default."""
    return labels([entry, type(entry).model_construct()])[0]


def _distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number added to each repeat, also where case is ignored."""
    taken: dict[str, str] = {}
    for name in names:
        unique, repeat = name, 1
        while unique.casefold() in taken:
            repeat += 1
            unique = f"{name}-v{repeat}"
        taken[unique.casefold()] = unique
    return list(taken.values())


def _flatten(settings: BaseModel, prefix: str = "") -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in settings:
        if isinstance(value, BaseModel):
            values |= _flatten(value, f"{prefix}{key}.")
        else:
            values[prefix + key] = value
    return values


def _given_keys(settings: BaseModel) -> Iterator[str]:
    """A nested part's `type` counts as given, since nothing else would name it."""
    for key in settings.model_fields_set:
        if isinstance(value := getattr(settings, key), BaseModel):
            yield from (f"{key}.{inner}" for inner in ("type", *_given_keys(value)))
        else:
            yield key


def _text(value: Any, key: str = "") -> str:
    if key == "max_bytes" and value % 1024 == 0:
        return f"{value >> 10}K" if value % (1 << 20) else f"{value >> 20}M"
    if isinstance(value, Path):
        return value.name.partition(".")[0]
    if isinstance(value, tuple | list):
        return ".".join(map(_text, value)) or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return {None: "", False: "off"}[value] if value is None or value is False else str(value)
