"""`lm-builder tagger`: train, run and score a part-of-speech tagger."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from corpora.support.files import STANDARD_STREAM, open_output, write_text
from corpora.support.outputs import check_outputs
from corpora.support.progress import log
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    JsonOption,
    SetOption,
    TextArgument,
    new_app,
    text_format_of,
)

app = new_app("Train, run and score a part-of-speech tagger.")

TaggerArgument = Annotated[Path, typer.Argument(help="A folder that `tagger train` wrote.")]
_TAGGED_HELP = "CoNLL-U, or one sentence of word/TAG on each line."


@app.command(no_args_is_help=True)
def train(
    corpus: Annotated[list[Path], typer.Argument(help=_TAGGED_HELP)],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")],
    assignments: SetOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Train a hidden Markov model on tagged sentences."""
    from corpora.support.paths import expand_paths
    from corpora.support.settings import parse_settings
    from lm_builder.cli.overrides import parse_overrides
    from segmentation.tagger.model import Tagger
    from segmentation.tagger.settings import TaggerSettings
    from segmentation.tagger.tagged_text import read_tagged

    settings = parse_settings(TaggerSettings, parse_overrides(assignments))
    paths = expand_paths(corpus)
    check_outputs([output], paths)
    sentences = [
        sentence for path in paths for sentence in read_tagged(path, settings.column, encoding)
    ]
    tagger = Tagger.train(sentences, settings)
    tagger.save(output)
    tokens = sum(map(len, sentences))
    log.info("Wrote %s: %d tags, from %s tokens.", output, len(tagger.tags), f"{tokens:,}")


@app.command(no_args_is_help=True)
def tag(
    folder: TaggerArgument,
    text: TextArgument = STANDARD_STREAM,
    tokenized: Annotated[
        bool, typer.Option("--tokenized", help="Split at spaces only, not at punctuation.")
    ] = False,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Write each line of a text as word/TAG."""
    from corpora.reading.formats.sentences import read_text
    from segmentation.tagger.model import Tagger

    layout = text_format_of(text_format, column, encoding)
    tagger = Tagger.load(folder)
    with open_output(STANDARD_STREAM) as stream:
        for block in read_text(text, layout):
            for line in block.text[:-1].split("\n"):
                words = line.split() if tokenized else tagger.tokenize(line)
                pairs = map("/".join, zip(words, tagger.tag(words), strict=True))
                stream.write(f"{' '.join(pairs)}\n".encode())
            stream.flush()


@app.command("eval", no_args_is_help=True)
def evaluate(
    folder: TaggerArgument,
    gold: Annotated[Path, typer.Argument(help=_TAGGED_HELP)],
    as_json: JsonOption = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Score a tagger against gold tags."""
    from segmentation.tagger.model import Tagger
    from segmentation.tagger.scores import score_tagger
    from segmentation.tagger.tagged_text import read_tagged

    tagger = Tagger.load(folder)
    scores = score_tagger(tagger, read_tagged(gold, tagger.settings.column, encoding))
    report = json.dumps(asdict(scores), ensure_ascii=False) if as_json else str(scores)
    write_text(STANDARD_STREAM, report + "\n")
