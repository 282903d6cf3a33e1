"""`lm-builder recipes`"""

from typing import Annotated

import typer

from lm_builder.cli.options import new_app

app = new_app()


@app.command()
def recipes(
    name: Annotated[str | None, typer.Argument(help="Print this recipe, to copy and edit.")] = None,
) -> None:
    """List the bundled recipes and the corpora of the catalogue."""
    from corpora.reading.catalogue import CATALOGUE
    from lm_builder.pipeline.recipe.bundled import bundled_recipes, find_recipe

    if name:
        print(find_recipe(name).read_text(encoding="utf-8"), end="")
        return
    print("Recipes, for `lm-builder run NAME`:")
    for recipe, path in bundled_recipes().items():
        description = path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        print(f"  {recipe:<10} {description}")
    print("\nCorpora, for `corpus: {name: NAME}`:")
    for corpus, entry in CATALOGUE.items():
        print(f"  {corpus:<22} {entry.description} ({entry.licence})")
