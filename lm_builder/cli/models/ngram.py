"""`lm-builder ngram`"""

from pathlib import Path
from typing import Annotated

import typer

from lm_builder.cli.models import ngram_mix, ngram_prune
from lm_builder.cli.options import ColumnOption, EncodingOption, FormatOption, new_app, numbers_of

app = new_app("Train, prune and mix n-gram models as ARPA files.")


@app.command(no_args_is_help=True)
def train(
    text: Annotated[
        Path,
        typer.Argument(metavar="UNITS", help="One sentence of units a line; - is standard input."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The ARPA file to write.")],
    order: Annotated[int, typer.Option(help="The longest n-gram.")] = 6,
    prune: Annotated[
        str | None,
        typer.Option(
            metavar="C,C,..",
            help="Drop n-grams seen at most this often: one count an order; the last repeats.",
        ),
    ] = None,
    max_ngrams: Annotated[
        int | None, typer.Option(min=1, help="Find the best model of at most this many n-grams.")
    ] = None,
    dev: Annotated[Path | None, typer.Option(help="Held-out units to tune --max-ngrams.")] = None,
    units: Annotated[
        Path | None, typer.Option(help="Units that get a unigram even if unseen, one a line.")
    ] = None,
    memory: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Such as 2G. Beyond it, work in temporary files."),
    ] = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Estimate a modified Kneser-Ney model. The units are taken as they are."""
    from lm_builder.ngram.estimate.from_file import train_ngram

    counts = numbers_of(prune, int, "--prune takes counts such as 0,0,1") or []
    train_ngram(
        text, output, order=order, prune=counts, max_ngrams=max_ngrams, dev=dev, units=units,
        memory=memory, format=text_format, column=column, encoding=encoding,
    )  # fmt: skip


app.command(no_args_is_help=True)(ngram_prune.prune)
app.command(no_args_is_help=True)(ngram_mix.mix)
