"""`lm-builder generate`"""

from typing import Annotated

import typer

from lm_builder.cli.options import (
    MarkerOption,
    MarkingOption,
    ModelArgument,
    SeedOption,
    marking_of,
    new_app,
)

app = new_app()


@app.command(no_args_is_help=True)
def generate(
    model: ModelArgument,
    sentences: Annotated[
        int, typer.Option("--sentences", "-n", min=0, help="How many sentences to print.")
    ] = 10,
    seed: SeedOption = 0,
    units: Annotated[bool, typer.Option("--units", help="Print marked units, not words.")] = False,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
) -> None:
    """Print sentences sampled from a model."""
    from lm_builder.models.generation import generate_sentences
    from lm_builder.models.model import load_model

    loaded = load_model(model, marking_of(marking, marker, model))
    for sentence in generate_sentences(loaded, sentences, seed, units):
        print(sentence)
