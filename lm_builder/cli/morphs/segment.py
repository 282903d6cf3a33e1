"""`lm-builder segment`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from corpora.support.files import STANDARD_STREAM
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    MarkerOption,
    MarkingOption,
    TextArgument,
    marking_of,
    new_app,
    text_format_of,
)

app = new_app()


@app.command(no_args_is_help=True)
def segment(
    folder: Annotated[Path, typer.Argument(help="A segmenter folder or a model folder.")],
    text: TextArgument = STANDARD_STREAM,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Cut raw text into marked units, line for line."""
    from corpora.reading.formats.sentences import read_text
    from lm_builder.models.model import load_segmenter

    layout = text_format_of(text_format, column, encoding)
    tokenizer = load_segmenter(folder, marking_of(marking, marker, folder))
    for block in tokenizer.segment_blocks(read_text(text, layout)):
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
