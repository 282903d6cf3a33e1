"""`--set KEY=VALUE`: changing settings by their dotted keys."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from corpora.support.errors import InputError
from lm_builder.pipeline.recipe.yaml_lines import parse_yaml


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, Any]:
    """The value of each dotted key. Values are YAML; what is not, such as `@@`, is text."""
    values = {}
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        if not (key and equals):
            raise InputError(f"--set {assignment}: expected KEY=VALUE, such as seed=1")
        plain = text[:1] in "@*%#&!|>-" and not text[1:2].isdigit()
        values[key] = text if plain or " #" in text else parse_yaml(text, f"--set {key}").value
    return values


def with_overrides(settings: Any, overrides: Mapping[str, Any]) -> Any:
    """A copy with each dotted key set. A number picks from a list, counting from 0."""
    for key, value in overrides.items():
        settings = _with_value(settings, key.split("."), copy.deepcopy(value), key)
    return settings


def _with_value(holder: Any, names: list[str], value: Any, key: str) -> Any:
    if not names:
        return value
    name, *rest = names
    if isinstance(holder, list):
        if not (name.isdecimal() and len(name) < 9 and int(name) < len(holder)):
            raise InputError(
                f"--set {key}: a list stands here, so {name!r} must be a place in it, "
                f"from 0 to {len(holder) - 1}"
            )
        changed = list(holder)
        changed[int(name)] = _with_value(holder[int(name)], rest, value, key)
        return changed
    mapping = holder if isinstance(holder, dict) else {}
    return {**mapping, name: _with_value(mapping.get(name), rest, value, key)}
