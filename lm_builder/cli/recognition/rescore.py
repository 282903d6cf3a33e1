"""`lm-builder rescore`."""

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
from lm_builder.cli.recognition.decoding_options import (
    DevReferenceOption,
    InsertionPenaltyOption,
    LmWeightOption,
)

app = new_app()


@app.command()
def rescore(
    model: ModelArgument,
    nbest: Annotated[Path, typer.Argument(help="Lines of UTTERANCE-RANK, then words or units.")],
    ac_cost: Annotated[
        Path | None, typer.Option(help="Acoustic costs: lines of UTTERANCE-RANK and a number.")
    ] = None,
    lm_cost: Annotated[
        Path | None, typer.Option(help="The first pass's LM costs; without them, its ranks.")
    ] = None,
    dev_reference: DevReferenceOption = None,
    lm_weight: LmWeightOption = None,
    insertion_penalty: InsertionPenaltyOption = None,
    first_pass_weight: Annotated[
        float | None,
        typer.Option(help="Multiplies the first pass's cost; 0 unless given or tuned."),
    ] = None,
    lists: Annotated[
        bool, typer.Option("--lists", help="Print the whole lists under their new ranks.")
    ] = False,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
) -> None:
    """Rescore n-best lists and print each utterance's best words.

    --marking is that of the lists, and of MODEL too if that is an ARPA file.
    """
    from lm_builder.models.model import load_model
    from lm_builder.recognition.rescore import rescore_nbest
    from lm_builder.recognition.transcripts.utterances import write_lines

    marked = marking_of(marking, marker)
    reranked = rescore_nbest(
        load_model(model, None if model.is_dir() else marked, segmenter),
        nbest,
        marking=marked,
        acoustic_costs=ac_cost,
        first_pass_costs=lm_cost,
        dev_reference=dev_reference,
        lm_weight=lm_weight,
        insertion_penalty=insertion_penalty,
        first_pass_weight=first_pass_weight,
    )
    lines = (
        " ".join([f"{name}-{rank}" if lists else name, *hypothesis.words])
        for name, listed in reranked.items()
        for rank, hypothesis in enumerate(listed if lists else listed[:1], 1)
    )
    write_lines(STANDARD_STREAM, lines)
