"""`lm-builder inspect`: look at a corpus before training on it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from corpora.support.files import STANDARD_STREAM, write_text
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    JsonOption,
    LanguageOption,
    SetOption,
    new_app,
    text_format_of,
)

app = new_app()


@app.command()
def inspect(
    text: Annotated[
        list[Path] | None, typer.Argument(help="Files, folders or globs; - is standard input.")
    ] = None,
    language: LanguageOption = None,
    assignments: SetOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    as_json: JsonOption = False,
) -> None:
    """Show a text's size, vocabulary growth, characters and duplicates."""
    from corpora.inspection.statistics import inspect_texts
    from corpora.inspection.statistics_text import format_statistics
    from lm_builder.cli.overrides import normalizer_of

    layout = text_format_of(text_format, column, encoding)
    statistics = inspect_texts(
        text or [STANDARD_STREAM], normalizer_of(language, assignments), layout
    )
    if as_json:
        write_text(STANDARD_STREAM, json.dumps(statistics, ensure_ascii=False) + "\n")
    else:
        write_text(STANDARD_STREAM, format_statistics(statistics))
