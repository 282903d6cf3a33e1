"""`lm-builder clean`: from the text that people have to the text that people say."""

from pathlib import Path
from typing import Annotated

import typer

from corpora.support.files import STANDARD_STREAM
from lm_builder.cli.options import ColumnOption, EncodingOption, FormatOption, SetOption, new_app

app = new_app()


@app.command()
def clean(
    language: Annotated[str, typer.Option(help="A code such as hu.")],
    text: Annotated[
        list[Path] | None, typer.Argument(help="Files, folders or globs; standard input if none.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write.")
    ] = STANDARD_STREAM,
    tokens: Annotated[
        Path | None, typer.Option(help="An acoustic model's tokens, which must spell each word.")
    ] = None,
    abbreviations: Annotated[
        Path | None, typer.Option(help="A file of abbreviations, each with a tab and its words.")
    ] = None,
    like: Annotated[Path | None, typer.Option(help="An in-domain text to select by.")] = None,
    keep: Annotated[
        float | None, typer.Option(help="The share of sentences to select, such as 0.25.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write the counts by cause as JSON.")] = None,
    spell_numbers: Annotated[bool, typer.Option(help="Write numbers in words.")] = True,
    keep_repeats: Annotated[bool, typer.Option("--keep-repeats", help="Drop no copies.")] = False,
    keep_other_languages: Annotated[
        bool, typer.Option("--keep-other-languages", help="Turn the language filter off.")
    ] = False,
    assignments: SetOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Turn web pages, Wikipedia or subtitles into one spoken sentence on each line."""
    from lm_builder.cli.overrides import parse_overrides
    from lm_builder.text.clean import clean

    clean(
        text or STANDARD_STREAM,
        output,
        language=language,
        tokens=tokens,
        abbreviations=abbreviations,
        like=like,
        keep=keep,
        report=report,
        spell_numbers=spell_numbers,
        keep_repeats=keep_repeats,
        keep_other_languages=keep_other_languages,
        normalize=parse_overrides(assignments),
        format=text_format,
        column=column,
        encoding=encoding,
    )
