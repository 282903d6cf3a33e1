"""The results table in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from lm_builder.report.columns import columns, table_rows
from lm_builder.report.results import Results, Row
from lm_builder.report.verdict import acoustic_model_wins, reason_for_best


def print_results(results: Results) -> None:
    """Print the rows on standard output, the best first, and why it is the best."""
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
    for name, row in table_rows(results):
        is_best = name == results.best
        mark = "*" if is_best else "=" if isinstance(row, Row) and row.tied_with_best else ""
        figures = (column.text(row) for column in shown)
        table.add_row(mark, name, *figures, style="bold" if is_best else None)
    # A narrow terminal may wrap a line, but no figure is ever cut short.
    console = Console(markup=False, highlight=False, width=400)
    if verdict := acoustic_model_wins(results):
        console.print(verdict, style="bold", soft_wrap=True)
    console.print(table)
    console.print(f"* {reason_for_best(results)}", soft_wrap=True)
    console.print("= no different from it on dev   size: n-grams or parameters")
