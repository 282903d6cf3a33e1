"""`lm-builder adapt`: bring a model up to date with new text."""

from pathlib import Path
from typing import Annotated

import typer

from lm_builder.cli.options import ColumnOption, EncodingOption, FormatOption, new_app

app = new_app()


@app.command()
def adapt(
    model: Annotated[Path, typer.Argument(help="The folder of an n-gram model.")],
    text: Annotated[list[Path], typer.Argument(help="The new text: files, folders or globs.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    dev: Annotated[Path | None, typer.Option(help="A text to fit the weight on.")] = None,
    weight: Annotated[
        float | None, typer.Option(help="The new text's share of the mixture, such as 0.3.")
    ] = None,
    max_ngrams: Annotated[
        int | None, typer.Option(min=1, help="The size of the result; by default, the model's.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Clean the texts first.")] = False,
    tokens: Annotated[
        Path | None, typer.Option(help="With --raw, an acoustic model's tokens.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model at the output.")
    ] = False,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Mix new text into a model folder, without the text that it was built from."""
    from lm_builder.models.adapt import adapt

    adapt(
        model,
        text,
        output,
        dev=dev,
        weight=weight,
        max_ngrams=max_ngrams,
        raw=raw,
        tokens=tokens,
        overwrite=overwrite,
        format=text_format,
        column=column,
        encoding=encoding,
    )
