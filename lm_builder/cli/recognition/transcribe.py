"""`lm-builder transcribe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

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
    DevReferenceOption,
    HotwordsOption,
    LetterBonusOption,
    LmWeightOption,
    SaveWeightsOption,
    SecondPassOption,
    SecondPassWeightOption,
)

if TYPE_CHECKING:
    from corpora.support.training.settings import Device

app = new_app()


@app.command()
def transcribe(
    model: ModelArgument,
    audio: Annotated[
        list[Path], typer.Argument(help="Audio files, folders, a wav.scp or a manifest.")
    ],
    acoustic: Annotated[
        str, typer.Option(help="A Whisper or CTC model: its Hugging Face name, or a folder.")
    ],
    language: Annotated[
        str | None, typer.Option(help="The acoustic model's code for it; by default MODEL's.")
    ] = None,
    beams: Annotated[
        int | None, typer.Option(help="How many hypotheses are kept; 5 for Whisper by default.")
    ] = None,
    dev_audio: Annotated[
        Path | None, typer.Option(help="The dev recordings, if they are not among AUDIO.")
    ] = None,
    dev_reference: DevReferenceOption = None,
    lm_weight: LmWeightOption = None,
    insertion_penalty: Annotated[
        float | None, typer.Option(help="The cost of each word, in nats.")
    ] = None,
    letter_bonus: LetterBonusOption = None,
    second_pass: SecondPassOption = None,
    second_pass_weight: SecondPassWeightOption = None,
    save_weights: SaveWeightsOption = False,
    hotwords: HotwordsOption = None,
    layout: Annotated[str, typer.Option("--format", help="kaldi, ctm or jsonl.")] = "kaldi",
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    batch_size: Annotated[
        int | None, typer.Option(help="Windows of audio at once; lower it to save memory.")
    ] = None,
    float32: Annotated[
        bool, typer.Option("--float32", help="Compute in 32 bits even where 16 are faster.")
    ] = False,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
) -> None:
    """Transcribe audio with Whisper or a CTC model, steered by a language model."""
    from lm_builder.models.model import load_model
    from lm_builder.recognition.transcription.transcriber import Transcriber
    from lm_builder.recognition.transcripts.timed import transcript_lines

    transcriber = Transcriber(
        load_model(model, marking_of(marking, marker, model), segmenter),
        acoustic,
        language=language,
        beams=beams,
        lm_weight=lm_weight,
        insertion_penalty=insertion_penalty,
        letter_bonus=letter_bonus,
        second_pass=second_pass,
        second_pass_weight=second_pass_weight,
        hotwords=hotwords,
        device=cast("Device", device),
        batch_size=batch_size,
        float32=float32,
    )
    recognised = transcriber.each(
        audio, dev_audio=dev_audio, dev_reference=dev_reference, save_weights=save_weights
    )
    for line in transcript_lines(((one.name, one.transcript()) for one in recognised), layout):
        print(line, flush=True)
    if transcriber.failures:
        typer.echo(f"error: recordings left out: {len(transcriber.failures):,}", err=True)
        raise typer.Exit(1)
