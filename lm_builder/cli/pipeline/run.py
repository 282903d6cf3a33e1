"""`lm-builder run`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corpora.support.progress import log
from lm_builder.cli.options import JobsOption, MemoryOption, OverwriteOption, SetOption, new_app

if TYPE_CHECKING:
    from lm_builder.report.results import Results

app = new_app()


@app.command(no_args_is_help=True)
def run(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a bundled name such as demo.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The results folder; runs/RECIPE by default.")
    ] = None,
    jobs: JobsOption = 1,
    assignments: SetOption = None,
    cache: Annotated[
        Path | None, typer.Option(help="The step cache; OUT/cache by default.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the steps on this Dask cluster.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the steps and which are cached.")
    ] = False,
    memory: MemoryOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Train and compare the models of a recipe."""
    from lm_builder.pipeline import run as pipeline
    from lm_builder.pipeline.recipe.overrides import parse_assignments

    out = out or Path("runs", Path(recipe).stem)
    overrides = parse_assignments(assignments) | ({"memory": memory} if memory else {})
    if dry_run:
        for title, cached in pipeline.dry_run(recipe, out, overrides=overrides, cache=cache):
            print(f"{'cached' if cached else 'to run'}  {title}")
        return
    results = pipeline.run(
        recipe, out, overrides=overrides, cache=cache, jobs=jobs, scheduler=scheduler,
        overwrite=overwrite,
    )  # fmt: skip
    show_results(results, out)


def show_results(results: "Results", out: Path) -> None:
    """Print the table, and end with status 1 if a row failed."""
    from corpora.support.training.ranks import rank
    from lm_builder.report.terminal import print_results
    from lm_builder.report.verdict import where_the_best_is

    if rank():
        return
    print_results(results)
    log.info(f"Report: {out / 'report.html'}\n{where_the_best_is(results, out)}")
    for name, cause in results.failures.items():
        log.error(f"error: {name} failed: {cause}")
    if results.failures:
        raise typer.Exit(1)
