"""`lm-builder segmenter`"""

from pathlib import Path
from typing import Annotated

import typer

from corpora.support.files import check_replaceable
from corpora.support.progress import log
from lm_builder.cli.morphs.segmenter_eval import evaluate
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    LanguageOption,
    SeedOption,
    SetOption,
    new_app,
)
from lm_builder.cli.overrides import parse_overrides

app = new_app("Train a segmenter, or score one against gold morphs.")


@app.command(no_args_is_help=True)
def train(
    kind: Annotated[
        str, typer.Argument(metavar="TYPE", help="Such as morfessor or sentencepiece.")
    ],
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A text, or a supervised method's gold file.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The segmenter folder to write.")],
    language: LanguageOption = None,
    assignments: SetOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    seed: SeedOption = 0,
) -> None:
    """Train a segmenter."""
    from lm_builder.models.standalone_segmenter import train_segmenter
    from segmentation.trained import SEGMENTER_FILE

    check_replaceable(out, SEGMENTER_FILE)
    given = {"language": language, "format": text_format, "column": column, "encoding": encoding}
    segmenter = train_segmenter(
        kind, source, **{**given, "seed": seed, **parse_overrides(assignments)}
    )
    segmenter.save(out)
    morphs = f" with {len(segmenter.inventory.morphs):,} morphs" if segmenter.inventory else ""
    log.info(f"Wrote {out}{morphs}.")


app.command("eval", no_args_is_help=True)(evaluate)
