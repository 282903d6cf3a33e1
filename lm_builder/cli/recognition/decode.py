"""`lm-builder decode`."""

from pathlib import Path
from typing import Annotated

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
from lm_builder.cli.recognition.decoding_options import (
    TOKENS_HELP,
    BlankOption,
    DevReferenceOption,
    InsertionPenaltyOption,
    LexiconOption,
    LmWeightOption,
)

app = new_app()


@app.command()
def decode(
    model: ModelArgument,
    emissions: Annotated[
        Path, typer.Argument(help="An .npz file of (frames, tokens) arrays by id, or one .npy.")
    ],
    tokens: Annotated[Path, typer.Option(help=TOKENS_HELP)],
    dev_reference: DevReferenceOption = None,
    dev_emissions: Annotated[
        Path | None, typer.Option(help="The dev utterances, if they are not among EMISSIONS.")
    ] = None,
    lm_weight: LmWeightOption = None,
    insertion_penalty: InsertionPenaltyOption = None,
    nbest: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Print lists of up to this many.")
    ] = None,
    ac_cost: Annotated[Path | None, typer.Option(help="Write the lists' acoustic costs.")] = None,
    lm_cost: Annotated[Path | None, typer.Option(help="Write the lists' LM costs.")] = None,
    beam: Annotated[float, typer.Option(help="The width of the search, in nats.")] = 14.0,
    max_active: Annotated[int, typer.Option(help="The most states a frame keeps.")] = 2000,
    lattice_beam: Annotated[float, typer.Option(help="The width of the lists, in nats.")] = 8.0,
    blank: BlankOption = None,
    lexicon: LexiconOption = None,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
) -> None:
    """Decode a CTC model's emissions to lines of an id and its words."""
    from lm_builder.models.model import load_model
    from lm_builder.recognition.acoustic.tokens import read_tokens
    from lm_builder.recognition.search.decoder import Beam
    from lm_builder.recognition.search.decoding import Decoding
    from lm_builder.recognition.transcripts.utterances import write_lines

    if (ac_cost or lm_cost) and not nbest:
        raise InputError("costs belong to n-best lists; add --nbest N")
    if dev_emissions and not dev_reference:
        raise InputError("--dev-emissions needs what was said in them; add --dev-reference")
    decoding = Decoding(
        load_model(model, marking_of(marking, marker, model), segmenter),
        emissions,
        read_tokens(tokens, blank),
        dev_reference=dev_reference,
        dev_emissions=dev_emissions,
        lm_weight=lm_weight,
        insertion_penalty=insertion_penalty,
        lexicon=lexicon,
        beam=Beam(beam, max_active, lattice_beam),
    )
    if not nbest:
        write_lines(STANDARD_STREAM, (" ".join([name, *words]) for name, words in decoding.best()))
        return
    ranked = [
        (f"{name}-{rank}", found)
        for name, listed in decoding.nbest(nbest)
        for rank, found in enumerate(listed, 1)
    ]
    if ac_cost:
        write_lines(ac_cost, (f"{name} {found.acoustic_cost:.4f}" for name, found in ranked))
    if lm_cost:
        write_lines(lm_cost, (f"{name} {found.lm_cost:.4f}" for name, found in ranked))
    write_lines(STANDARD_STREAM, (" ".join([name, *found.words]) for name, found in ranked))
