"""`lm-builder init`"""

from pathlib import Path
from typing import Annotated

import typer

from corpora.support.progress import log
from lm_builder.cli.options import LanguageOption, new_app

app = new_app()


@app.command()
def init(
    recipe: Annotated[Path, typer.Argument(help="The file to write.")] = Path("recipe.yaml"),
    text: Annotated[Path | None, typer.Option(help="Your text; the demo text if left out.")] = None,
    language: LanguageOption = None,
    examples: Annotated[
        bool, typer.Option("--examples", help="Write the manual's example texts, and no recipe.")
    ] = False,
) -> None:
    """Write a commented recipe to start from."""
    from lm_builder.pipeline.recipe.starter import write_example_texts, write_starter_recipe

    if examples:
        write_example_texts(Path())
        log.info("Wrote train.txt, dev.txt and test.txt.")
        return
    write_starter_recipe(recipe, text, language)
    log.info(f"Wrote {recipe}. Edit it, then give it to `lm-builder run`.")
