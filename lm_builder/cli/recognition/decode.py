"""`lm-builder decode`."""

from pathlib import Path
from typing import Annotated

import typer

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
    HotwordsOption,
    InsertionPenaltyOption,
    LetterBonusOption,
    LexiconOption,
    LmWeightOption,
    SaveWeightsOption,
    SecondPassOption,
    SecondPassWeightOption,
)

app = new_app()


@app.command()
def decode(
    model: ModelArgument,
    emissions: Annotated[
        Path,
        typer.Argument(help="(frames, tokens) arrays: an .npz, .npy or .pt file, or a folder."),
    ],
    tokens: Annotated[Path, typer.Option(help=TOKENS_HELP)],
    dev_reference: DevReferenceOption = None,
    dev_emissions: Annotated[
        Path | None, typer.Option(help="The dev utterances, if they are not among EMISSIONS.")
    ] = None,
    lm_weight: LmWeightOption = None,
    insertion_penalty: InsertionPenaltyOption = None,
    letter_bonus: LetterBonusOption = None,
    second_pass: SecondPassOption = None,
    second_pass_weight: SecondPassWeightOption = None,
    save_weights: SaveWeightsOption = False,
    acoustic: Annotated[
        str | None, typer.Option(help="The acoustic model's name, for saved weights.")
    ] = None,
    hotwords: HotwordsOption = None,
    layout: Annotated[str, typer.Option("--format", help="kaldi, ctm or jsonl.")] = "kaldi",
    frame_seconds: Annotated[
        float | None, typer.Option(help="How long a frame lasts, for times; 0.02 by default.")
    ] = None,
    nbest: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Print lists of up to this many.")
    ] = None,
    ac_cost: Annotated[Path | None, typer.Option(help="Write the lists' acoustic costs.")] = None,
    lm_cost: Annotated[Path | None, typer.Option(help="Write the lists' LM costs.")] = None,
    beam: Annotated[float, typer.Option(help="The width of the search, in nats.")] = 10.0,
    max_active: Annotated[int, typer.Option(help="The most hypotheses a frame keeps.")] = 20,
    lattice_beam: Annotated[float, typer.Option(help="The width of the lists, in nats.")] = 8.0,
    closed_vocabulary: Annotated[
        bool, typer.Option("--closed-vocabulary", help="Allow only what the model's units spell.")
    ] = False,
    blank: BlankOption = None,
    tokens_language: Annotated[
        str | None, typer.Option(help="Which language of an MMS vocab.json, such as hun.")
    ] = None,
    lexicon: LexiconOption = None,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
) -> None:
    """Decode a CTC model's emissions to lines of an id and its words."""
    from lm_builder.models.model import load_model
    from lm_builder.recognition.acoustic.tokens import read_tokens
    from lm_builder.recognition.search.decoding import Decoding
    from lm_builder.recognition.search.stream import Beam

    Decoding(
        load_model(model, marking_of(marking, marker, model), segmenter),
        emissions,
        read_tokens(tokens, blank, tokens_language),
        dev_reference=dev_reference,
        dev_emissions=dev_emissions,
        lm_weight=lm_weight,
        insertion_penalty=insertion_penalty,
        letter_bonus=letter_bonus,
        second_pass=second_pass,
        second_pass_weight=second_pass_weight,
        hotwords=hotwords,
        lexicon=lexicon,
        beam=Beam(beam, max_active, lattice_beam),
        frame_seconds=frame_seconds,
        closed_vocabulary=closed_vocabulary,
        acoustic=acoustic,
        save_weights=save_weights,
    ).write(layout=layout, nbest=nbest, acoustic_costs=ac_cost, lm_costs=lm_cost)
