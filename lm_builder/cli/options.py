"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar, cast

import typer

from corpora.support.errors import InputError
from segmentation.units.marking import Marking, Style

if TYPE_CHECKING:
    from corpora.reading.formats.sentences import TextFormat

Number = TypeVar("Number", int, float)


def new_app(description: str | None = None) -> typer.Typer:
    """The `app` of a command module. A description makes it a group of subcommands."""
    return typer.Typer(
        help=description, add_completion=False, rich_markup_mode=None, no_args_is_help=True
    )


def marking_of(style: str | None, marker: str | None, model: Path | None = None) -> Marking | None:
    """The marking that `--marking` and `--marker` name, if either is given.

    A model folder supplies the one that is left out.
    """
    if style is None and marker is None:
        return None
    own = Marking()
    if model and model.is_dir():
        from lm_builder.models.folder import marking_of_folder

        own = marking_of_folder(model) or own
    return Marking(cast(Style, style or own.style), marker or own.marker)


def numbers_of(text: str | None, kind: Callable[[str], Number], usage: str) -> list[Number] | None:
    """The numbers of an option that parts them by commas."""
    try:
        return None if text is None else [kind(number) for number in text.split(",")]
    except ValueError as error:
        raise InputError(f"{usage}, not {text!r:.60}") from error


def text_format_of(name: str | None, column: str | None, encoding: str) -> "TextFormat":
    """The layout that `--format`, `--column` and `--encoding` name."""
    from corpora.reading.formats.sentences import TextFormat
    from corpora.support.settings import parse_settings

    return parse_settings(TextFormat, {"format": name, "column": column, "encoding": encoding})


TextArgument = Annotated[Path, typer.Argument(help="A text file; - is standard input.")]
ModelArgument = Annotated[
    Path, typer.Argument(help="A model folder, or an ARPA file with --marking.")
]
MarkingOption = Annotated[
    str | None, typer.Option("--marking", help="left, right, both, tag or sentencepiece.")
]
MarkerOption = Annotated[
    str | None, typer.Option("--marker", help="The mark of left, right and both; + by default.")
]
SegmenterOption = Annotated[
    Path | None, typer.Option("--segmenter", help="Cuts raw text for a bare ARPA file.")
]
LanguageOption = Annotated[
    str | None, typer.Option("--language", help="A code such as hu, for casing and graphemes.")
]
FormatOption = Annotated[
    str | None, typer.Option("--format", help="How the file holds its text, such as kaldi or tsv.")
]
MemoryOption = Annotated[
    str | None,
    typer.Option("--memory", metavar="SIZE", help="The most memory to use, such as 2G."),
]
ColumnOption = Annotated[
    str | None, typer.Option("--column", help="The column or key that holds the text.")
]
EncodingOption = Annotated[str, typer.Option("--encoding", help="The encoding of the text.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, help="Seeds all randomness.")]
JobsOption = Annotated[int, typer.Option("--jobs", min=1, help="Steps to run side by side.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace edited files, and models of another text.")
]
