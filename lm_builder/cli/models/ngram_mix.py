"""`lm-builder ngram mix`"""

from pathlib import Path
from typing import Annotated

import typer

from corpora.support.errors import InputError
from lm_builder.cli.options import MarkerOption, MarkingOption, marking_of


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
) -> None:
    """Interpolate models linearly into one."""
    try:
        shares = None if weights is None else [float(weight) for weight in weights.split(",")]
    except ValueError as error:
        raise InputError(f"--weights takes numbers such as 0.7,0.3, not {weights!r:.60}") from error
    from lm_builder.ngram.refit.stored_models import mix_ngrams

    stated = marking_of(marking, marker)
    mix_ngrams(models, output, dev=dev, weights=shares, max_ngrams=max_ngrams, marking=stated)
