"""`lm-builder ngram prune`"""

from pathlib import Path
from typing import Annotated

import typer

from lm_builder.cli.options import FormatOption, MemoryOption


def prune(
    model: Annotated[Path, typer.Argument(help="An ARPA file, or the folder of an n-gram model.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The ARPA file to write.")],
    max_ngrams: Annotated[
        int | None, typer.Option(min=1, help="Keep at most this many n-grams.")
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="Remove n-grams that each raise perplexity by at most this share."),
    ] = None,
    dev: Annotated[
        Path | None, typer.Option(help="Held-out units on which to report the cost.")
    ] = None,
    text_format: FormatOption = None,
    memory: MemoryOption = None,
) -> None:
    """Make a model smaller by entropy pruning, and refit what is left."""
    from lm_builder.models.refitting import prune_ngram

    prune_ngram(
        model,
        output,
        max_ngrams=max_ngrams,
        threshold=threshold,
        dev=dev,
        format=text_format,
        memory=memory,
    )
