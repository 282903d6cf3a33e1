"""`lm-builder analyzer`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM, open_output, write_text
from corpora.support.progress import log
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    JsonOption,
    LanguageOption,
    SeedOption,
    SetOption,
    TextArgument,
    new_app,
    text_format_of,
)
from lm_builder.cli.overrides import parse_overrides

app = new_app("Analyse and generate words with a grammar, and build its fallback stages.")

GrammarArgument = Annotated[
    str, typer.Argument(help="A .dix, AT&T or table file, a built folder, or kannada.")
]
BoundaryOption = Annotated[
    str, typer.Option("--boundary", help="The boundary symbol of an AT&T file.")
]
SurfaceOption = Annotated[
    Literal["input", "output"] | None,
    typer.Option("--surface", help="The side of an AT&T file that spells words."),
]
ScriptOption = Annotated[
    Literal["kannada", "wx"] | None,
    typer.Option("--script", help="How to write Kannada; by default as the input does."),
]


@app.command(no_args_is_help=True)
def analyze(
    grammar: GrammarArgument,
    text: TextArgument = STANDARD_STREAM,
    stages: Annotated[
        str | None, typer.Option(help="Such as rules,guesser; by default the whole chain.")
    ] = None,
    tagger: Annotated[
        Path | None, typer.Option(help="A tagger folder, to choose among readings in context.")
    ] = None,
    script: ScriptOption = None,
    as_json: JsonOption = False,
    boundary: BoundaryOption = "^",
    surface: SurfaceOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Print form, reading, morphs and stage for each reading of each word."""
    from segmentation.analyzer.build import load_analyzer
    from segmentation.analyzer.text.printing import Printer

    layout = text_format_of(text_format, column, encoding)
    chosen = stages.replace(",", " ").split() if stages else []
    analyzer = load_analyzer(grammar, "guesser" in chosen, boundary, surface)
    printer = Printer(script, as_json)
    if tagger:
        from segmentation.tagger.model import Tagger

        sentences = analyzer.analyze_text(text, chosen, Tagger.load(tagger), layout)
        printed: Iterator[bytes] = map(printer.sentence, sentences)
    else:
        printed = printer.blocks(analyzer.analyze_blocks(text, chosen, layout))
    with open_output(STANDARD_STREAM) as stream:
        for lines in printed:
            stream.write(lines)
            stream.flush()


@app.command(no_args_is_help=True)
def generate(
    grammar: GrammarArgument,
    readings: Annotated[
        list[str] | None, typer.Argument(help="Such as 'cat<n><pl>'; or lines of standard input.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every form, with its cuts.")
    ] = False,
    script: ScriptOption = None,
    boundary: BoundaryOption = "^",
    surface: SurfaceOption = None,
) -> None:
    """Print the forms of readings, as a table of form and reading."""
    from corpora.reading.lines import read_lines
    from segmentation.analyzer.analysis import Analysis
    from segmentation.analyzer.build import load_analyzer
    from segmentation.analyzer.rules.forms import expand
    from segmentation.analyzer.text.printing import Printer

    if everything and readings:
        raise InputError("--all lists the whole grammar; give either it or readings")
    rules = load_analyzer(grammar, boundary=boundary, surface=surface).grammar
    printer = Printer(script)
    with open_output(STANDARD_STREAM) as stream:
        if everything:
            stream.writelines(printer.row(form, 3).encode() for form in expand(rules.rules))
            return
        lines = readings or (line for _, line in read_lines(STANDARD_STREAM))
        for reading in filter(None, map(str.strip, lines)):
            forms = rules.generate(reading)
            if not forms:
                log.warning("The grammar has no form for %s.", reading)
            stream.writelines(printer.row(Analysis(form, reading), 2).encode() for form in forms)
            stream.flush()


@app.command(no_args_is_help=True)
def build(
    grammar: GrammarArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write.")],
    corpus: Annotated[Path | None, typer.Option(help="A text for the Morfessor stage.")] = None,
    grow: Annotated[
        Path | None, typer.Option(help="A text for Morfessor that also gives new stems.")
    ] = None,
    stems: Annotated[
        Path | None, typer.Option(help="More stems: a lemma and its paradigm on each line.")
    ] = None,
    language: LanguageOption = None,
    assignments: SetOption = None,
    seed: SeedOption = 0,
) -> None:
    """Build the chain from a grammar. The folder is a segmenter too."""
    from lm_builder.models.standalone_segmenter import train_segmenter

    if corpus and grow and corpus != grow:
        raise InputError("--grow names the text for Morfessor too; leave --corpus out")
    settings: dict[str, Any] = {"grammar": grammar, "stems": stems, "grow": grow is not None}
    settings |= {"language": language, "seed": seed, **parse_overrides(assignments), "output": out}
    train_segmenter("hybrid", grow or corpus, **settings)


@app.command("eval", no_args_is_help=True)
def evaluate(
    grammar: GrammarArgument,
    gold: Annotated[Path | None, typer.Argument(help="A table of forms and readings.")] = None,
    text: Annotated[Path | None, typer.Option(help="A text to measure coverage on.")] = None,
    as_json: JsonOption = False,
    boundary: BoundaryOption = "^",
    surface: SurfaceOption = None,
) -> None:
    """Score each stage alone and the chain: coverage, accuracy, and F1 over tags."""
    from segmentation.analyzer.build import load_analyzer
    from segmentation.analyzer.scores import evaluate_analyzer
    from segmentation.analyzer.text.printing import score_table

    scores = evaluate_analyzer(load_analyzer(grammar, False, boundary, surface), gold, text)
    write_text(STANDARD_STREAM, json.dumps(scores) + "\n" if as_json else score_table(scores))
