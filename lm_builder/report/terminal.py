"""The results table in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from lm_builder.report.columns import columns
from lm_builder.report.results import Results


def print_results(results: Results) -> None:
    """Print the rows on standard output, the best on dev first."""
    shown = [column for column in columns(results) if column.in_terminal]
    table = Table(
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
        collapse_padding=True,
        padding=(0, 0, 0, 1),
    )
    table.add_column("")
    table.add_column("model")
    for column in shown:
        table.add_column("\n".join(column.title.split(" ", 1)), justify="right")
    for row in sorted(results.rows, key=lambda row: row.dev.word_perplexity):
        is_best = row.name == results.best
        mark = "*" if is_best else "=" if row.tied_with_best else ""
        figures = (column.text(row) for column in shown)
        table.add_row(mark, row.name, *figures, style="bold" if is_best else None)
    # A narrow terminal may wrap a line, but no figure is ever cut short.
    console = Console(markup=False, highlight=False, width=400)
    console.print(table)
    console.print("* best on dev   = no different from it on test   size: n-grams or parameters")
