"""`lm-builder ngram mix`"""

from pathlib import Path
from typing import Annotated

import typer

from lm_builder.cli.options import (
    FormatOption,
    MarkerOption,
    MarkingOption,
    MemoryOption,
    marking_of,
    numbers_of,
)


def mix(
    models: Annotated[list[Path], typer.Argument(help="ARPA files, or folders of n-gram models.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The ARPA file to write.")],
    dev: Annotated[Path | None, typer.Option(help="Held-out units to fit the weights on.")] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="W,W,..", help="One weight a model, instead of --dev.")
    ] = None,
    max_ngrams: Annotated[
        int | None, typer.Option(min=1, help="Prune the mixture to this many n-grams.")
    ] = None,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    text_format: FormatOption = None,
    memory: MemoryOption = None,
) -> None:
    """Interpolate models linearly into one."""
    from lm_builder.models.refitting import mix_ngrams

    mix_ngrams(
        models,
        output,
        dev=dev,
        weights=numbers_of(weights, float, "--weights takes numbers such as 0.7,0.3"),
        max_ngrams=max_ngrams,
        marking=marking_of(marking, marker),
        format=text_format,
        memory=memory,
    )
