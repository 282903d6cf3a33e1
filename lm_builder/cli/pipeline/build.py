"""`lm-builder build`"""

from pathlib import Path
from typing import Annotated

import typer

from corpora.support.cores.threads import thread_count
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    LanguageOption,
    MemoryOption,
    OverwriteOption,
    SeedOption,
    new_app,
)
from lm_builder.cli.pipeline.run import show_results

app = new_app()


@app.command(no_args_is_help=True)
def build(
    texts: Annotated[
        list[Path], typer.Argument(help="Files, folders or globs; the in-domain text first.")
    ],
    out: Annotated[Path, typer.Option("--out", "--output", "-o", help="The model folder.")],
    language: LanguageOption = None,
    dev: Annotated[Path | None, typer.Option(help="Tuning text; held out if left out.")] = None,
    test: Annotated[Path | None, typer.Option(help="Test text; held out if left out.")] = None,
    size: Annotated[
        str | None, typer.Option(help="The most bytes that the decoder loads, such as 20M.")
    ] = None,
    max_ngrams: Annotated[int | None, typer.Option(min=1, help="The most n-grams.")] = None,
    target: Annotated[
        str | None, typer.Option("--for", help="A target of export; our own decoder by default.")
    ] = None,
    tokens: Annotated[Path | None, typer.Option(help="The acoustic model's tokens.")] = None,
    blank: Annotated[
        str | None, typer.Option(help="The CTC blank, if its name is unusual.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Clean the texts first.")] = False,
    neural: Annotated[
        bool, typer.Option("--neural", help="Also learn from text that an LSTM writes. Slow.")
    ] = False,
    dev_emissions: Annotated[
        Path | None, typer.Option(help="A CTC model's output, to choose by WER.")
    ] = None,
    dev_reference: Annotated[Path | None, typer.Option(help="What was said in it.")] = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Steps to run side by side; by default up to 4.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the steps on this Dask cluster.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(help="The step cache; MODEL.cache by default.")
    ] = None,
    memory: MemoryOption = None,
    seed: SeedOption = 0,
    overwrite: OverwriteOption = False,
) -> None:
    """Find the best model of some texts for a size and a decoder."""
    from lm_builder.pipeline.search.build import build

    results = build(
        texts, out, dev=dev, test=test, size=size, max_ngrams=max_ngrams, target=target,
        tokens=tokens, blank=blank, raw=raw, neural=neural, dev_emissions=dev_emissions,
        dev_reference=dev_reference, cache=cache, scheduler=scheduler, memory=memory, seed=seed,
        jobs=jobs or (1 if scheduler else min(thread_count(), 4)), overwrite=overwrite,
        language=language, format=text_format, column=column, encoding=encoding,
    )  # fmt: skip
    show_results(results, out)
