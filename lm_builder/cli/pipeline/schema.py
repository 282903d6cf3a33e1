"""`lm-builder schema`"""

import json

from lm_builder.cli.options import new_app

app = new_app()


@app.command()
def schema() -> None:
    """Print the JSON Schema of recipes, for editors."""
    from lm_builder.pipeline.recipe.json_schema import recipe_schema

    print(json.dumps(recipe_schema(), ensure_ascii=False, indent=1))
