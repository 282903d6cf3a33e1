"""The plots of a run, as SVG."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from lm_builder.report.columns import short, size_of
from lm_builder.report.results import Results, Row

_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#666666",
    "#8c564b",
    "#000000",
)
_MARKERS = "os^Dv<>PX*"
_MOST_LEGEND_ENTRIES = 16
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


def draw_plots(results: Results) -> list[Plot]:
    """Every plot that the results have data for."""
    drawings: dict[str, tuple[str, Callable[[Axes, Results], None]]] = {
        "strength": (
            "Word perplexity against segmentation strength, with 95% intervals.",
            _strength,
        ),
        "size": (
            "Word perplexity against model size. No smaller model beats a ringed one on dev.",
            _size,
        ),
        "oov": ("OOV rate against vocabulary size.", _oov),
    }
    if any(row.training.get("learning_curve") for row in results.rows):
        drawings["learning"] = ("Learning curves.", _learning)
    plots = []
    with matplotlib.rc_context(_STYLE):
        for name, (caption, draw) in drawings.items():
            figure = Figure((6.4, 3.8), layout="constrained")
            axes = figure.add_subplot()
            draw(axes, results)
            if len(axes.get_legend_handles_labels()[1]) <= _MOST_LEGEND_ENTRIES:
                figure.legend(loc="outside lower center", ncols=3 if name != "learning" else 2)
            svg = io.StringIO()
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
            plots.append(Plot(name, caption, svg.getvalue()))
    return plots


def best_trade_offs(rows: Iterable[Row]) -> list[Row]:
    """The rows that no smaller row beats on dev, smallest first."""
    front: list[Row] = []
    for row in sorted(rows, key=lambda row: (size_of(row), row.dev.word_perplexity)):
        if not front or row.dev.word_perplexity < front[-1].dev.word_perplexity:
            front.append(row)
    return front


def _strength(axes: Axes, results: Results) -> None:
    for style, rows in _series(results):
        rows.sort(key=lambda row: row.test.units_per_word)
        strengths = [row.test.units_per_word for row in rows]
        axes.plot(strengths, [row.test.word_perplexity for row in rows], **style)
        lows, highs = zip(*(row.word_perplexity_interval for row in rows), strict=True)
        axes.vlines(strengths, lows, highs, color=style["color"], alpha=0.5)
    axes.set(xlabel="units a word", ylabel="test word perplexity")
    _logarithmic(axes, "y")


def _size(axes: Axes, results: Results) -> None:
    for style, rows in _series(results):
        axes.plot(*_sizes_and_perplexities(rows), linestyle="", **style)
    axes.plot(
        *_sizes_and_perplexities(best_trade_offs(results.rows)),
        "o:",
        color="#333333",
        markersize=11,
        fillstyle="none",
        linewidth=1,
        label="best trade-offs",
    )
    axes.set(xlabel="n-grams or parameters", ylabel="test word perplexity")
    _logarithmic(axes, "xy")


def _oov(axes: Axes, results: Results) -> None:
    sizes, rates = zip(*results.corpus["word_oov_curve"], strict=True)
    axes.plot(sizes, rates, color="#999999", linestyle="--", label="the commonest words")
    for kind, colour in _colours(results).items():
        points = {
            (row.morphs, row.test.oov_rate) for row in results.rows if row.segmenter["type"] == kind
        }
        axes.plot(*zip(*sorted(points), strict=True), "o", color=colour, label=kind, clip_on=False)
    axes.set(xlabel="words or morphs in the vocabulary", ylabel="test OOV rate", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _logarithmic(axes, "x")


def _learning(axes: Axes, results: Results) -> None:
    for row in results.rows:
        if curve := row.training.get("learning_curve"):
            epochs = [point["epoch"] for point in curve]
            axes.plot(
                epochs, [point["dev_word_perplexity"] for point in curve], ".-", label=row.name
            )
    axes.set(xlabel="epoch", ylabel="dev word perplexity")
    _logarithmic(axes, "y")


def _series(results: Results) -> list[tuple[dict[str, Any], list[Row]]]:
    """Rows by kind of segmenter, which sets the colour, and by model, which sets the marker."""
    several_markings = len({row.marking for row in results.rows}) > 1
    groups: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in results.rows:
        _, marking, model = row.name_parts
        groups[row.segmenter["type"], f"{marking}, {model}" if several_markings else model].append(
            row
        )
    markers = dict(zip(dict.fromkeys(model for _, model in groups), cycle(_MARKERS)))
    colours = _colours(results)
    return [
        ({"color": colours[kind], "marker": markers[model], "label": f"{kind}, {model}"}, rows)
        for (kind, model), rows in groups.items()
    ]


def _colours(results: Results) -> dict[str, str]:
    return dict(zip(dict.fromkeys(row.segmenter["type"] for row in results.rows), cycle(_COLOURS)))


def _sizes_and_perplexities(rows: list[Row]) -> tuple[list[int], list[float]]:
    return [size_of(row) for row in rows], [row.test.word_perplexity for row in rows]


def _logarithmic(axes: Axes, which: str) -> None:
    """Log scales with plain numbers, however narrow their range."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        low, high = axis.get_view_interval()
        steps = (1,) if high > 300 * low else (1, 2, 5) if high > 6 * low else (1.5, *range(1, 10))
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(FuncFormatter(lambda value, _: short(value)))
        axis.set_minor_formatter(NullFormatter())
