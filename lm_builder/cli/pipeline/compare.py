"""`lm-builder compare`"""

from pathlib import Path
from typing import Annotated

import typer

from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    JobsOption,
    LanguageOption,
    MemoryOption,
    OverwriteOption,
    new_app,
)
from lm_builder.cli.pipeline.run import show_results

app = new_app()


@app.command(no_args_is_help=True)
def compare(
    text: Annotated[Path, typer.Argument(help="The training text: a file, a folder or a glob.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The results folder.")],
    dev: Annotated[Path | None, typer.Option(help="Tuning text; held out if left out.")] = None,
    test: Annotated[Path | None, typer.Option(help="Test text; held out if left out.")] = None,
    language: LanguageOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    raw: Annotated[bool, typer.Option("--raw", help="Clean the text first.")] = False,
    jobs: JobsOption = 1,
    memory: MemoryOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Compare segmentations of a text, with no recipe."""
    from lm_builder.pipeline.compare import compare

    corpus = {"language": language, "format": text_format, "column": column, "encoding": encoding}
    results = compare(
        text,
        out,
        dev=dev,
        test=test,
        raw=raw,
        jobs=jobs,
        memory=memory,
        overwrite=overwrite,
        **corpus,
    )
    show_results(results, out)
