"""What sets the rows of a run apart: each factor gets its own column, colour or shape."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lm_builder.report.columns import short
from lm_builder.report.results import Row

_STRENGTH_KEYS = ("vocab_size", "corpus_weight")


@dataclass(frozen=True)
class Factor:
    """A setting of each row."""

    title: str
    value: Callable[[Row], Any]
    is_strength: bool = False
    is_budget: bool = False

    def text(self, row: Row) -> str:
        """The setting as people read it; empty where it does not apply."""
        value = self.value(row)
        if value is None or value == []:
            return ""
        if isinstance(value, bool):
            return "yes" if value else "no"
        if self.is_budget:
            return _binary(value) if self.title == "max bytes" else short(value)
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:g}"
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def factors_of(rows: Sequence[Row]) -> list[Factor]:
    """The segmenter, the marking, the model, and each of their settings that tells something."""
    segmenters, models = (_settings(rows, part) for part in ("segmenter", "model"))
    return [*segmenters, Factor("marking", lambda row: row.marking), *models]


def varying(factors: Sequence[Factor], rows: Sequence[Row]) -> list[Factor]:
    """The factors that are not the same in all rows."""
    return [factor for factor in factors if len(set(map(factor.text, rows))) > 1]


def _settings(rows: Sequence[Row], part: str) -> list[Factor]:
    flat = {row.name: _flattened(getattr(row, part)) for row in rows}
    kinds: dict[str, list[dict[str, Any]]] = {}
    for values in flat.values():
        kinds.setdefault(values["type"], []).append(values)
    main = (*_STRENGTH_KEYS, "order", "max_ngrams", "max_bytes")
    told = dict.fromkeys(
        (key, kind)
        for kind, alike in kinds.items()
        for values in alike
        for key, value in values.items()
        if value is not None and (key in main or any(other.get(key) != value for other in alike))
    )

    def factor(key: str) -> Factor:
        def value(row: Row) -> Any:
            values = flat[row.name]
            return values.get(key) if (key, values["type"]) in told else None

        title = "algorithm" if key == "model" else key.replace("_", " ").replace(".", " ")
        return Factor(title, value, key in _STRENGTH_KEYS, key.startswith("max_") and key in main)

    keys = sorted(dict.fromkeys(key for key, _ in told), key=lambda key: key not in main)
    return [Factor(part, lambda row: flat[row.name]["type"]), *map(factor, keys)]


def _flattened(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in settings.items():
        inner = isinstance(value, dict)
        values |= _flattened(value, f"{prefix}{key}.") if inner else {prefix + key: value}
    return values


def _binary(size: int) -> str:
    """As `--size` takes it."""
    return f"{size / 2**20:.4g}M" if size >= 2**20 else f"{size / 2**10:.4g}K"
