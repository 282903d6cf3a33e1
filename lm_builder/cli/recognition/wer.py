"""`lm-builder wer`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from corpora.reading.transcripts.utterance import TranscriptFormat
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    JsonOption,
    MarkerOption,
    MarkingOption,
    marking_of,
    new_app,
)

app = new_app()


@app.command()
def wer(
    reference: Annotated[Path, typer.Argument(help="What was said.")],
    hypothesis: Annotated[Path, typer.Argument(help="What was recognised; - is standard input.")],
    layout: Annotated[
        TranscriptFormat | None,
        typer.Option("--format", help="Left out, each file's first lines tell it, but for nbest."),
    ] = None,
    column: ColumnOption = None,
    hypothesis_column: Annotated[
        str | None, typer.Option(help="The same for the hypotheses, if it differs.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    hypothesis_encoding: Annotated[
        str | None, typer.Option(help="The same for the hypotheses, if it differs.")
    ] = None,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    plain_reference: Annotated[
        bool, typer.Option("--plain-reference", help="Rejoin the hypotheses only.")
    ] = False,
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Ignore case and punctuation.")
    ] = False,
    language: Annotated[
        str | None,
        typer.Option(help="A code such as hu: normalise by its rules, and spell out numbers."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Normalise, with this setting changed."),
    ] = None,
    vocabulary: Annotated[
        list[Path] | None,
        typer.Option(help="A word list or text, to tell OOV and made-up words; may be repeated."),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(help="A second system's hypotheses, for a paired test.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(help="Count errors by kind, speaker or utterance; may be repeated."),
    ] = None,
    speakers: Annotated[
        Path | None, typer.Option(help="Lines of UTTERANCE SPEAKER, as in Kaldi's utt2spk.")
    ] = None,
    confusions: Annotated[
        int, typer.Option(min=0, metavar="N", help="List the N commonest errors.")
    ] = 0,
    alignments: Annotated[
        bool, typer.Option("--alignments", help="Show each hypothesis under its reference.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(help="Write the whole analysis as an HTML page.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Word and character error rate, and what the errors are."""
    from lm_builder.evaluation.errors.printing import Views, rates_as_json, rates_as_text
    from lm_builder.evaluation.wer import word_error_rate

    views = Views(by or (), confusions, alignments)
    normalizer = None
    if normalize or language or assignments:
        from corpora.normalize import Normalizer
        from corpora.support.settings import parse_settings
        from lm_builder.cli.overrides import parse_overrides

        settings = {"language": language, **parse_overrides(assignments)}
        normalizer = parse_settings(Normalizer, settings)
    rates = word_error_rate(
        reference,
        hypothesis,
        line_format=layout,
        column=column,
        hypothesis_column=hypothesis_column,
        encoding=encoding,
        hypothesis_encoding=hypothesis_encoding,
        marking=marking_of(marking, marker),
        plain_reference=plain_reference,
        normalizer=normalizer,
        vocabulary=vocabulary,
        speakers=speakers,
        against=against,
        report=report,
    )
    if as_json:
        print(json.dumps(rates_as_json(rates, views), indent=1, ensure_ascii=False))
    else:
        sys.stdout.writelines(f"{line}\n" for line in rates_as_text(rates, views))
