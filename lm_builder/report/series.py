"""How the factors of a run become colours, shapes and lines in its plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from matplotlib.lines import Line2D

from lm_builder.report.factors import Factor, factors_of, varying
from lm_builder.report.results import Row

COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c564b",
    "#7f3fbf", "#999933",
)  # fmt: skip
_CHANNELS: dict[str, Sequence[Any]] = {
    "color": COLOURS,
    "marker": "os^Dv<>PX*",
    "fillstyle": ("full", "none", "left", "bottom", "right", "top"),
    "linestyle": ("-", "--", ":", "-."),
    "markersize": (3, 5, 7.5, 10, 12.5),
}
_PLAIN = {channel: looks[0] for channel, looks in _CHANNELS.items()} | {"markersize": 5}
_KEY_COLOUR = "#555555"


@dataclass(frozen=True)
class Series:
    """Rows that differ only in what the x axis shows."""

    rows: list[Row]
    style: dict[str, Any]


def series_of(rows: Sequence[Row], along: str) -> tuple[list[Series], list[Line2D]]:
    """The series of a plot along `strength` or `budget`, and the entries of its legend."""
    shown = [f for f in varying(factors_of(rows), rows) if not getattr(f, f"is_{along}")]
    # Factors that no plot has on its axis come first, and so look the same in all plots.
    common = _independent([f for f in shown if not (f.is_strength or f.is_budget)], rows)
    common.sort(key=lambda factor: -len(set(map(factor.text, rows))))
    others = _independent([*common, *(f for f in shown if f.is_strength or f.is_budget)], rows)
    factors = [*common, *(factor for factor in others if factor not in common)]
    has_lines = _count_groups(factors, rows) < len(rows)
    channels = [channel for channel in _CHANNELS if has_lines or channel != "linestyle"]
    styles = {
        factor: (channel, _looks(factor, rows, channel))
        for factor, channel in zip(factors, channels, strict=False)
    }
    groups: dict[tuple[str, ...], Series] = {}
    for row in rows:
        style = {channel: looks[factor.text(row)] for factor, (channel, looks) in styles.items()}
        key = tuple(factor.text(row) for factor in factors)
        groups.setdefault(key, Series([], _PLAIN | style)).rows.append(row)
    legend = [
        Line2D([], [], label=_label(factor, text), **_sample(channel, look))
        for factor, (channel, looks) in styles.items()
        for text, look in looks.items()
        if text
    ]
    return list(groups.values()), legend


def _independent(factors: Sequence[Factor], rows: Sequence[Row]) -> list[Factor]:
    """Without those that follow from the ones before, as an LSTM's lack of an order does."""
    kept: list[Factor] = []
    for factor in factors:
        if _count_groups([*kept, factor], rows) > _count_groups(kept, rows):
            kept.append(factor)
    return kept


def _count_groups(factors: Sequence[Factor], rows: Sequence[Row]) -> int:
    return len({tuple(factor.text(row) for factor in factors) for row in rows})


def _looks(factor: Factor, rows: Sequence[Row], channel: str) -> dict[str, Any]:
    """Numbers go in rising order. A row that lacks the setting is grey, or else plain."""

    def number(row: Row) -> float:
        value = factor.value(row)
        return value if isinstance(value, int | float) else -1

    texts = dict.fromkeys(filter(None, map(factor.text, sorted(rows, key=number))))
    lacking = _KEY_COLOUR if channel == "color" else _PLAIN[channel]
    return {"": lacking, **dict(zip(texts, cycle(_CHANNELS[channel])))}


def _label(factor: Factor, text: str) -> str:
    label = text if factor.title in ("segmenter", "model") else f"{factor.title} {text}"
    return label[:40].replace("$", r"\$")


def _sample(channel: str, look: Any) -> dict[str, Any]:
    """A legend entry shows its own channel and no other."""
    neutral = {"color": _KEY_COLOUR, "marker": "o", "linestyle": ""}
    if channel == "color":
        return {"color": look, "linewidth": 5}
    return neutral | {channel: look} | ({"marker": ""} if channel == "linestyle" else {})
