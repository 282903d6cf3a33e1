"""The plots of a run, as SVG."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, groupby
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from lm_builder.report.columns import short, size_of
from lm_builder.report.results import Results, Row
from lm_builder.report.series import COLOURS, series_of

_WIDTH, _HEIGHT, _LEGEND_LINE = 5.2, 3.2, 0.17
"""In inches: a column of a paper, and still legible on a phone."""
_LEGEND_CHARACTERS = 84
_KEY_CHARACTERS = 9
_MOST_LEGEND_ENTRIES = 40
_MOST_INTERVALS = 12
_GREY = "#777777"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "lm-builder",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


@dataclass(frozen=True)
class Plot:
    """One drawn plot."""

    name: str
    caption: str
    svg: str


@dataclass(frozen=True)
class _Measure:
    """What an axis shows."""

    title: str
    value: Callable[[Row], Any]
    scale: str = "log"


_STRENGTH = _Measure("units a word", lambda row: row.test.units_per_word, "linear")
_PERPLEXITY = _Measure("test word perplexity", lambda row: row.test.word_perplexity)
_Drawing = Callable[[Axes, Results], Sequence[Artist]]


def draw_plots(results: Results) -> list[Plot]:
    """Every plot that the results have data for."""
    with matplotlib.rc_context(_STYLE):
        return [
            Plot(name, caption, _as_svg(draw, results))
            for name, (caption, draw) in _drawings(results).items()
        ]


def _drawings(results: Results) -> dict[str, tuple[str, _Drawing]]:
    size = _Measure("n-grams or parameters", size_of)
    if all(row.lm_bytes for row in results.rows):
        size = _Measure("bytes that the decoder loads", lambda row: row.lm_bytes)
    drawings: dict[str, tuple[str, _Drawing]] = {}
    if results.acoustic_model:
        wer = _Measure("test WER", lambda row: row.wer, "percent")
        if results.acoustic_model.wer is None:
            wer = _Measure("dev WER", lambda row: row.dev_wer, "percent")
        for name, x, along in (
            ("strength", _STRENGTH, "strength"),
            ("size", size, "budget"),
            ("perplexity", _PERPLEXITY, "strength"),
        ):
            draw = partial(_rows, x=x, y=wer, along=along)
            drawings[f"wer-{name}"] = f"WER against {name}. The star is the best on dev.", draw
    drawings["strength"] = (
        "Word perplexity against segmentation strength. The star is the best on dev."
        + " Bars are 95% intervals." * (len(results.rows) <= _MOST_INTERVALS),
        partial(_rows, x=_STRENGTH, y=_PERPLEXITY, along="strength"),
    )
    drawings["size"] = (
        "Word perplexity against model size. No smaller model beats a ringed one on dev.",
        partial(_size, size=size),
    )
    drawings["oov"] = "OOV rate against vocabulary size.", _oov
    if any(row.training.get("learning_curve") for row in results.rows):
        drawings["learning"] = "Learning curves.", _learning
    if results.search:
        drawings["search"] = (
            "The search: how far each candidate is from its round's leader.",
            _search,
        )
        if len({_STRENGTH.value(row) for row in results.rows}) == 1:
            drawings = {name: one for name, one in drawings.items() if "strength" not in name}
    return drawings


def _as_svg(draw: _Drawing, results: Results) -> str:
    figure = Figure((_WIDTH, _HEIGHT), layout="constrained")
    axes = figure.add_subplot()
    entries = [*draw(axes, results), *axes.get_legend_handles_labels()[0]][:_MOST_LEGEND_ENTRIES]
    if entries:
        widest = max(len(str(entry.get_label())) for entry in entries) + _KEY_CHARACTERS
        columns = min(max(_LEGEND_CHARACTERS // widest, 1), len(entries))
        figure.set_figheight(_HEIGHT + _LEGEND_LINE * -(-len(entries) // columns))
        figure.legend(handles=entries, loc="outside lower center", ncols=columns, columnspacing=1)
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def best_trade_offs(rows: Iterable[Row], size: Callable[[Row], int] = size_of) -> list[Row]:
    """The rows that no smaller row beats on dev, smallest first."""
    front: list[Row] = []
    for row in sorted(rows, key=lambda row: (size(row), row.dev.word_perplexity)):
        if not front or row.dev.word_perplexity < front[-1].dev.word_perplexity:
            front.append(row)
    return front


def _rows(axes: Axes, results: Results, x: _Measure, y: _Measure, along: str) -> Sequence[Artist]:
    rows = [row for row in results.rows if y.value(row) is not None]
    all_series, legend = series_of(rows, along)
    for series in all_series:
        ordered = sorted(series.rows, key=x.value)
        xs = list(map(x.value, ordered))
        axes.plot(xs, list(map(y.value, ordered)), linewidth=1.1, **series.style)
        if (x, y) == (_STRENGTH, _PERPLEXITY) and len(rows) <= _MOST_INTERVALS:
            lows, highs = zip(*(row.word_perplexity_interval for row in ordered), strict=True)
            axes.vlines(xs, lows, highs, color=series.style["color"], alpha=0.25)
    best = results.best_row
    axes.plot(x.value(best), y.value(best), "k*", markersize=15, fillstyle="none", zorder=3)
    axes.set(xlabel=x.title, ylabel=y.title)
    if y.scale == "percent":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _logarithmic(axes, "x" * (x.scale == "log") + "y" * (y.scale == "log"))
    return legend


def _size(axes: Axes, results: Results, size: _Measure) -> Sequence[Artist]:
    front = best_trade_offs(results.rows, size.value)
    points = list(map(size.value, front)), list(map(_PERPLEXITY.value, front))
    axes.plot(*points, "o", color=_GREY, markersize=10, fillstyle="none", label="best trade-offs")
    return _rows(axes, results, size, _PERPLEXITY, "budget")


def _oov(axes: Axes, results: Results) -> Sequence[Artist]:
    sizes, rates = zip(*results.corpus["word_oov_curve"], strict=True)
    axes.plot(sizes, rates, color=_GREY, linestyle="--", label="the commonest words")
    kinds = dict.fromkeys(row.segmenter["type"] for row in results.rows)
    for kind, colour in zip(kinds, cycle(COLOURS)):
        points = {
            (row.morphs, row.test.oov_rate) for row in results.rows if row.segmenter["type"] == kind
        }
        axes.plot(*zip(*sorted(points), strict=True), "o", color=colour, label=kind, clip_on=False)
    axes.set(xlabel="words or morphs in the vocabulary", ylabel="test OOV rate", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _logarithmic(axes, "x")
    return ()


def _learning(axes: Axes, results: Results) -> Sequence[Artist]:
    for row in results.rows:
        if curve := row.training.get("learning_curve"):
            epochs = [point["epoch"] for point in curve]
            axes.plot(
                epochs, [point["dev_word_perplexity"] for point in curve], ".-", label=row.name
            )
    axes.set(xlabel="epoch", ylabel="dev word perplexity")
    _logarithmic(axes, "y")
    return ()


def _search(axes: Axes, results: Results) -> Sequence[Artist]:
    """Rounds are on different amounts of text, so each is shown relative to its own leader."""
    labels: list[str] = []
    for number, group in groupby(results.search, lambda trial: trial.round):
        trials = [trial for trial in group if trial.word_perplexity]
        leader = next(trial for trial in trials if trial.leads)
        axes.axhline(len(labels) - 0.5, color=_GREY, linewidth=0.5)
        where = axes.get_yaxis_transform()
        axes.text(1.02, len(labels), f"{number}. {leader.question}", transform=where, va="center")
        for trial, label in zip(trials, _what_differs([t.name for t in trials]), strict=True):
            excess = (trial.word_perplexity or 0) / (leader.word_perplexity or 1) - 1
            axes.plot(excess, len(labels), "o", color=COLOURS[0] if trial.leads else _GREY)
            labels.append(label)
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.set(xlabel="dev word perplexity above the leader's", ylim=(len(labels) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if isinstance(figure := axes.get_figure(), Figure):
        figure.set_figheight(max(_HEIGHT, _LEGEND_LINE * (len(labels) + 3)))
    return ()


def _what_differs(names: Sequence[str]) -> list[str]:
    """Of row names, the segmenter, marking or model that is not the same in all."""
    parts = [
        column
        for column in zip(*(name.split("_") for name in names), strict=True)
        if len(set(column)) > 1
    ]
    labels = [" ".join(own) for own in zip(*parts, strict=True)] or names
    return [re.sub(r"-(?:maxngrams|maxbytes)-\w+|-tuned", "", label)[:40] for label in labels]


def _logarithmic(axes: Axes, which: str) -> None:
    """Log scales with plain numbers, however narrow their range."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        low, high = axis.get_view_interval()
        steps = (1,) if high > 300 * low else (1, 2, 5) if high > 6 * low else (1, 1.5, 2, 3, 5, 7)
        is_narrow = high < 2.5 * low
        axis.set_major_locator(MaxNLocator(5) if is_narrow else LogLocator(subs=steps))
        label = "{:,.0f}".format if high < 1.1 * low and low > 100 else short
        axis.set_major_formatter(FuncFormatter(lambda value, _, label=label: label(value)))
        axis.set_minor_locator(NullLocator())
