"""`report.html`: one file that works offline."""

import base64
import shlex
from collections.abc import Callable
from pathlib import Path

from corpora.support.files import write_text
from lm_builder.report.columns import columns, rounded, short, table_rows
from lm_builder.report.factors import factors_of, varying
from lm_builder.report.plots import draw_plots
from lm_builder.report.results import Results, Row
from lm_builder.report.templates import render
from lm_builder.report.verdict import acoustic_model_wins, reason_for_best

REPORT_FILE = "report.html"


def write_report(results: Results, folder: Path) -> None:
    """Write the page, and its plots as SVG files."""
    plots = draw_plots(results)
    for plot in plots:
        write_text(folder / "plots" / f"{plot.name}.svg", plot.svg)
    ranked = results.ranked
    best = results.best_row
    for_decoder = next(
        (row for row in ranked if row.ngrams and row.path and not row.parameters), None
    )
    cuts = {" ".join(row.name_parts[:2]): row for row in results.rows}
    factors = factors_of(results.rows)
    filters: dict[str, Callable[..., str]] = {
        "rounded": rounded,
        "short": short,
        "size": _size,
        "quoted": shlex.quote,
        "percent": "{:.2%}".format,
        "base64": lambda svg: base64.b64encode(svg.encode()).decode(),
    }
    page = render(
        Path(__file__).with_name(REPORT_FILE),
        filters,
        results=results,
        corpus=results.corpus,
        rows=table_rows(results),
        acoustic_model_wins=acoustic_model_wins(results),
        reason=reason_for_best(results),
        best=best,
        for_decoder=for_decoder,
        word_model=next((row for row in ranked if row.segmenter["type"] == "word"), None),
        # On a narrow screen, the figures that decide come into view first.
        columns=sorted(columns(results), key=lambda one: not one.title.endswith(("WER", "ppl"))),
        factors=varying(factors, results.rows) or factors[:1],
        shared=[one for one in factors if one not in varying(factors, results.rows)],
        plots=plots,
        cuts=cuts,
        oov_groups=_oov_groups(cuts),
    )
    write_text(folder / REPORT_FILE, page)


def _size(row: Row) -> str:
    sizes = ((row.ngrams, "n-grams"), (row.parameters, "parameters"))
    return " and ".join(f"{short(count)} {noun}" for count, noun in sizes if count)


def _oov_groups(cuts: dict[str, Row]) -> list[tuple[list[str], Row]]:
    """Segmenters that miss the same words are listed together."""
    groups: dict[str, tuple[list[str], Row]] = {}
    for name, row in cuts.items():
        groups.setdefault(repr(row.segmentation["commonest_oov"]), ([], row))[0].append(name)
    return list(groups.values())
