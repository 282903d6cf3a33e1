"""`lm-builder export`."""

from pathlib import Path
from typing import Annotated

import typer

from corpora.reserved import UNKNOWN
from corpora.support.progress import log
from lm_builder.cli.options import (
    MarkerOption,
    MarkingOption,
    MemoryOption,
    ModelArgument,
    SegmenterOption,
    marking_of,
    new_app,
)
from lm_builder.cli.recognition.decoding_options import (
    TOKENS_HELP,
    BlankOption,
    LexiconOption,
)

app = new_app()


@app.command()
def export(
    model: ModelArgument,
    target: Annotated[
        str,
        typer.Option(
            "--to", help="kaldi, flashlight, nemo, icefall, onnx, pyctcdecode, kenlm or arpa."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    tokens: Annotated[Path | None, typer.Option(help=TOKENS_HELP)] = None,
    tokens_language: Annotated[
        str | None, typer.Option(help="Which language of an MMS vocab.json, such as hun.")
    ] = None,
    blank: BlankOption = None,
    lexicon: LexiconOption = None,
    lexicon_free: Annotated[
        bool, typer.Option("--lexicon-free", help="Insist on Flashlight's lexicon-free decoder.")
    ] = False,
    phones: Annotated[
        Path | None, typer.Option(help="A trained Kaldi model's phones.txt, whose ids L must use.")
    ] = None,
    silence_phone: Annotated[str, typer.Option(help="Kaldi's phone between words.")] = "SIL",
    unk: Annotated[str, typer.Option(help="How to spell the unknown word.")] = UNKNOWN,
    no_unk: Annotated[
        bool, typer.Option("--no-unk", help="Leave the unknown word out of an ARPA file.")
    ] = False,
    structure: Annotated[
        str, typer.Option(help="Of a KenLM binary: trie is smaller, probing is faster.")
    ] = "trie",
    quantize: Annotated[
        int | None, typer.Option(help="Store a trie's weights in so many bits, such as 8.")
    ] = None,
    memory: MemoryOption = None,
    lm_weight: Annotated[
        float | None,
        typer.Option(help="Multiplies the LM's cost in HLG.fst or pyctcdecode; 0.5 if not given."),
    ] = None,
    insertion_penalty: Annotated[
        float | None, typer.Option(help="The cost of each word in nats there; 0 if not given.")
    ] = None,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
) -> None:
    """Check a model against a decoder, and write the files that the decoder reads."""
    from corpora.support.memory.limit import limited_to
    from lm_builder.export.options import ExportOptions
    from lm_builder.export.targets import export_model
    from lm_builder.models.model import load_model

    options = ExportOptions.given(
        tokens,
        blank,
        tokens_language,
        lexicon=lexicon,
        lexicon_free=lexicon_free,
        phones=phones,
        silence_phone=silence_phone,
        unk=unk,
        no_unk=no_unk,
        structure=structure,
        quantize=quantize,
        memory=memory,
        lm_weight=lm_weight,
        insertion_penalty=insertion_penalty,
    )
    with limited_to(memory):
        loaded = load_model(model, marking_of(marking, marker, model), segmenter)
    record = export_model(loaded, target, output, options)
    log.info(f"Wrote {output}: {', '.join(record.files)}")
