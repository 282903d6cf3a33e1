"""`lm-builder rescore`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM
from lm_builder.cli.options import (
    MarkerOption,
    MarkingOption,
    ModelArgument,
    SegmenterOption,
    marking_of,
    new_app,
)
from lm_builder.cli.recognition.decoding_options import DevReferenceOption, InsertionPenaltyOption

app = new_app()


@app.command(no_args_is_help=True)
def rescore(
    model: ModelArgument,
    hypotheses: Annotated[
        Path,
        typer.Argument(
            help="Lines of UTTERANCE-RANK and words or units; or lattices, or a folder."
        ),
    ],
    layout: Annotated[
        Literal["nbest", "lattice"],
        typer.Option("--format", help="A lattice is Kaldi's text or HTK SLF."),
    ] = "nbest",
    dev_reference: DevReferenceOption = None,
    lm_weight: Annotated[
        float | None, typer.Option(help="Multiplies the model's cost; needed unless it is tuned.")
    ] = None,
    insertion_penalty: InsertionPenaltyOption = None,
    first_pass_weight: Annotated[
        float | None,
        typer.Option(help="Multiplies the first pass's cost; 0 unless given or tuned."),
    ] = None,
    letter_bonus: Annotated[
        float, typer.Option(help="Taken off the cost for each letter, as in `decode`; never tuned.")
    ] = 0.0,
    output: Annotated[Path, typer.Option("-o", "--output", help="Write here.")] = STANDARD_STREAM,
    output_format: Annotated[
        str, typer.Option(help="text or nbest; for lattices also ctm, kaldi or slf.")
    ] = "text",
    lists: Annotated[bool, typer.Option("--lists", help="Means --output-format nbest.")] = False,
    ac_cost: Annotated[
        Path | None, typer.Option(help="Lists: lines of UTTERANCE-RANK and an acoustic cost.")
    ] = None,
    lm_cost: Annotated[
        Path | None, typer.Option(help="Lists: the first pass's LM costs; without them, its ranks.")
    ] = None,
    words: Annotated[Path | None, typer.Option(help="Lattices: Kaldi's words.txt.")] = None,
    nbest: Annotated[
        int | None, typer.Option(help="Lattices: print lists of this many hypotheses.")
    ] = None,
    frame_shift: Annotated[
        float, typer.Option(help="Lattices: the seconds of a Kaldi frame; 0.03 for chain models.")
    ] = 0.01,
    beam: Annotated[
        float | None, typer.Option(help="Lattices, neural models: the beam in nats.")
    ] = None,
    width: Annotated[
        int | None, typer.Option(help="Lattices, neural models: the most arcs at one depth.")
    ] = None,
    history: Annotated[
        int | None, typer.Option(help="Lattices, neural models: merge by this many last units.")
    ] = None,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
) -> None:
    """Rescore n-best lists or lattices, and print each utterance's best words.

    --marking is that of the hypotheses, and of MODEL too if that is an ARPA file.
    """
    from lm_builder.models.model import load_model

    limits: dict[str, Any] = {"beam": beam, "width": width, "history": history}
    limits = {name: value for name, value in limits.items() if value is not None}
    if layout == "nbest" and (words or nbest is not None or limits):
        raise InputError("--words, --nbest, --beam, --width and --history need --format lattice")
    if layout == "lattice" and (ac_cost or lm_cost):
        raise InputError("lattices hold their own costs; leave out --ac-cost and --lm-cost")
    marked = marking_of(marking, marker)
    loaded = load_model(model, None if model.is_dir() else marked, segmenter)
    as_lists = output_format == "text" and (lists or nbest is not None)
    shared: dict[str, Any] = {
        "marking": marked,
        "dev_reference": dev_reference,
        "lm_weight": lm_weight,
        "insertion_penalty": insertion_penalty,
        "first_pass_weight": first_pass_weight,
        "letter_bonus": letter_bonus,
        "output": output,
        "output_format": "nbest" if as_lists else output_format,
        "keep": False,
    }
    if layout == "nbest":
        from lm_builder.recognition.rescoring.nbest import rescore_nbest

        rescore_nbest(
            loaded, hypotheses, acoustic_costs=ac_cost, first_pass_costs=lm_cost, **shared
        )
    else:
        from lm_builder.recognition.rescoring.lattice_scorer import Pruning
        from lm_builder.recognition.rescoring.lattices import rescore_lattices

        shared |= {"words": words, "nbest": nbest, "frame_shift": frame_shift}
        rescore_lattices(loaded, hypotheses, pruning=Pruning(**limits), **shared)
