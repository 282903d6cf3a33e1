"""Expanding the lists in a recipe entry into one entry for each combination."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from corpora.support.settings import Base, Registry, SettingsType, setting_error

MAX_ROWS = 1_000


def expand_entry(
    registry: Registry[SettingsType], entry: Mapping[str, Any], where: str, base: Base
) -> list[SettingsType]:
    """The checked settings that one entry of `segmenters` or `models` stands for."""
    return [
        registry.parse(values, where, base)
        for name in _choices(entry.get("type"), str, f"{where}.type")
        for values in _combinations({**entry, "type": name}, registry.find(name, where), where)
    ]


def check_size(rows: int, where: str) -> None:
    """Refuse a sweep that no one means to run."""
    if rows > MAX_ROWS:
        raise setting_error(
            where, f"this sweeps {rows:,} rows and the limit is {MAX_ROWS:,}; shorten the lists"
        )


def takes_list(annotation: Any) -> bool:
    """Whether a setting is itself a list, and so sweeps only as a list of lists."""
    if get_origin(annotation) in (tuple, list, frozenset, set):
        return True
    return any(map(takes_list, get_args(annotation)))


def _combinations(entry: Mapping[str, Any], annotation: Any, where: str) -> list[dict[str, Any]]:
    options = [
        _choices(value, _annotation_of(key, annotation), f"{where}.{key}")
        for key, value in entry.items()
    ]
    check_size(math.prod(map(len, options)), where)
    return [dict(zip(entry, values, strict=True)) for values in product(*options)]


def _choices(value: Any, annotation: Any, where: str) -> list[Any]:
    if not isinstance(value, list):
        values = [value]
    elif takes_list(annotation):
        values = value if value and all(isinstance(item, list) for item in value) else [value]
    elif value:
        values = value
    else:
        raise setting_error(where, "an empty list sweeps nothing; give a value or remove the key")
    choices: list[Any] = []
    for item in values:
        choices += _combinations(item, annotation, where) if isinstance(item, dict) else [item]
        check_size(len(choices), where)
    return choices


def _annotation_of(key: str, holder: Any) -> Any:
    if isinstance(holder, type) and issubclass(holder, BaseModel):
        return holder.model_fields[key].annotation if key in holder.model_fields else None
    return next(filter(None, (_annotation_of(key, part) for part in get_args(holder))), None)
