"""`lm-builder rejoin`."""

from pathlib import Path
from typing import Annotated

import typer

from corpora.reading.transcripts.utterance import TranscriptFormat
from corpora.support.files import STANDARD_STREAM
from lm_builder.cli.options import (
    EncodingOption,
    MarkerOption,
    MarkingOption,
    TextArgument,
    marking_of,
    new_app,
)
from lm_builder.recognition.transcripts.rejoiner import MAX_PAUSE

app = new_app()


@app.command()
def rejoin(
    file: TextArgument = STANDARD_STREAM,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    layout: Annotated[
        TranscriptFormat | None,
        typer.Option("--format", help="Left out, it is text unless the lines show another."),
    ] = None,
    encoding: EncodingOption = "utf-8",
    merge: Annotated[
        bool, typer.Option("--merge", help="Keep the first of n-best hypotheses with equal words.")
    ] = False,
    max_pause: Annotated[
        float, typer.Option(metavar="SECONDS", help="In a CTM, a longer pause parts a word.")
    ] = MAX_PAUSE,
    vocabulary: Annotated[
        list[Path] | None,
        typer.Option(help="List the words that this word list or text lacks; may be repeated."),
    ] = None,
    unknown_words: Annotated[
        Path | None, typer.Option(help="Write that list here, not to standard error.")
    ] = None,
) -> None:
    """Join marked units back into words. The marking is left unless named."""
    from lm_builder.recognition.transcripts.rejoin import write_rejoined

    write_rejoined(
        file,
        STANDARD_STREAM,
        marking_of(marking, marker),
        line_format=layout,
        merge=merge,
        max_pause=max_pause,
        encoding=encoding,
        vocabulary=vocabulary,
        unknown_words=unknown_words,
    )
