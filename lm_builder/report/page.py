"""`report.html`: one file that works offline."""

import base64
import shlex
from pathlib import Path

import jinja2

from corpora.support.files import write_text
from lm_builder.report.columns import columns, rounded, short, size_of
from lm_builder.report.plots import draw_plots
from lm_builder.report.results import Results, Row

REPORT_FILE = "report.html"


def write_report(results: Results, folder: Path) -> None:
    """Write the page, and its plots as SVG files."""
    plots = draw_plots(results)
    for plot in plots:
        write_text(folder / "plots" / f"{plot.name}.svg", plot.svg)
    ranked = sorted(results.rows, key=lambda row: row.dev.word_perplexity)
    best = results.best_row
    for_decoder = next((row for row in ranked if row.ngrams and not row.parameters), None)
    tied = [row for row in ranked if row.tied_with_best and size_of(row) < size_of(best)]
    cuts = {" ".join(row.name_parts[:2]): row for row in results.rows}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or "", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "rounded": rounded,
        "short": short,
        "size": _size,
        "quoted": shlex.quote,
        "grouped": "{:,}".format,
        "percent": "{:.2%}".format,
        "base64": lambda svg: base64.b64encode(svg.encode()).decode(),
    }
    page = environment.get_template(REPORT_FILE).render(
        results=results,
        corpus=results.corpus,
        rows=ranked,
        best=best,
        for_decoder=for_decoder,
        smaller=min(tied, key=size_of, default=None),
        word_model=next((row for row in ranked if row.segmenter["type"] == "word"), None),
        subword_model=next((row for row in ranked if row.segmenter["type"] != "word"), None),
        columns=columns(results),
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
