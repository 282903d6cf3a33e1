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
    from corpora.corpus import read_corpus
    from corpora.inspection.statistics import corpus_statistics
    from corpora.inspection.statistics_text import format_statistics
    from corpora.normalize import Normalizer
    from corpora.support.paths import expand_paths
    from corpora.support.settings import parse_settings
    from lm_builder.cli.overrides import parse_overrides

    normalizer = parse_settings(Normalizer, {"language": language, **parse_overrides(assignments)})
    layout = text_format_of(text_format, column, encoding)
    corpus = read_corpus(expand_paths(text or [STANDARD_STREAM]), normalizer, layout)
    statistics = corpus_statistics(corpus, normalizer)
    if as_json:
        write_text(STANDARD_STREAM, json.dumps(statistics, ensure_ascii=False) + "\n")
    else:
        write_text(STANDARD_STREAM, format_statistics(statistics))
