"""`lm-builder pronounce`."""

from pathlib import Path
from typing import Annotated

import typer

from corpora.support.files import STANDARD_STREAM
from lm_builder.cli.options import (
    MarkerOption,
    MarkingOption,
    ModelArgument,
    SegmenterOption,
    marking_of,
    new_app,
)

app = new_app()


@app.command(no_args_is_help=True)
def pronounce(
    model: ModelArgument,
    lexicon: Annotated[Path, typer.Argument(help="Lines of a word and its phones.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", help="The lexicon of units to write.")
    ] = STANDARD_STREAM,
    missed: Annotated[
        Path | None, typer.Option(help="Write a table of the words that the units cannot rebuild.")
    ] = None,
    min_probability: Annotated[
        float, typer.Option(help="Drop rarer pronunciations, unless a frequent word needs them.")
    ] = 0.01,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
) -> None:
    """Learn the pronunciations of a model's morphs from a lexicon of words.

    The result is the --lexicon of `export` and `decode`.
    """
    from lm_builder.models.model import load_model
    from lm_builder.recognition.pronunciations import unit_lexicon

    loaded = load_model(model, marking_of(marking, marker, model), segmenter)
    unit_lexicon.pronounce(loaded, lexicon, output, missed=missed, min_probability=min_probability)
