"""`lm-builder segmenter`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from lm_builder.cli.morphs.segmenter_eval import evaluate
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    LanguageOption,
    SeedOption,
    SetOption,
    new_app,
)
from lm_builder.cli.overrides import parse_overrides

app = new_app("Train a segmenter, or score one against gold morphs.")


@app.command(no_args_is_help=True)
def train(
    kind: Annotated[
        str, typer.Argument(metavar="TYPE", help="Such as morfessor or sentencepiece.")
    ],
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A text, or a supervised method's gold file.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The segmenter folder to write.")],
    language: LanguageOption = None,
    assignments: SetOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    seed: SeedOption = 0,
) -> None:
    """Train a segmenter."""
    from lm_builder.models.standalone_segmenter import train_segmenter

    given: dict[str, Any] = {
        "language": language,
        "format": text_format,
        "column": column,
        "encoding": encoding,
    }
    given |= {"seed": seed, **parse_overrides(assignments), "output": out}
    train_segmenter(kind, source, **given)


app.command("eval", no_args_is_help=True)(evaluate)
