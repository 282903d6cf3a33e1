"""Writes docs/settings.md from the settings classes: python docs/write_settings.py"""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from lm_builder.models.registry import MODELS
from lm_builder.pipeline.recipe.loading import RecipeSettings
from segmentation.registry import SEGMENTERS

PAGE = Path(__file__).with_name("settings.md")
HEAD = """\
# Settings

Every key of a [recipe](recipes.md). A segmenter's keys are also the `--set` options of
`segmenter train`. `python docs/write_settings.py` writes this page from the code.
"""


def parts_of(annotation):
    yield annotation
    if get_origin(annotation) is not Literal:
        for part in get_args(annotation):
            yield from parts_of(part)


def default_of(field):
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if default in (None, ()) or isinstance(default, BaseModel):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


def section(title, kind, shown, level):
    """The table of a class, then those of the classes inside it that have none elsewhere."""
    rows, inner = [], {}
    for key, field in kind.model_fields.items():
        parts = list(parts_of(field.annotation))
        choices = [
            f"`{c}`" for part in parts if get_origin(part) is Literal for c in get_args(part)
        ]
        meaning = " ".join((field.description or "").split()).replace("|", "\\|")
        if any(choice not in meaning for choice in choices):
            meaning += f" One of {', '.join(choices)}."
        if key != "type":
            rows.append(f"| `{key}` | {default_of(field)} | {meaning} |\n")
        for part in parts:
            if isinstance(part, type) and issubclass(part, BaseModel) and part not in shown:
                shown.add(part)
                inner[key] = part
    text = f"\n{'#' * level} {title}\n\n{kind.__doc__.splitlines()[0]}\n"
    if rows:
        text += "\n| key | default | meaning |\n| --- | --- | --- |\n" + "".join(rows)
    return text + "".join(
        section(f"`{key}`", part, shown, level + 1) for key, part in inner.items()
    )


def settings_page():
    kinds = {
        f"{registry.noun.capitalize()} `{name}`": registry.find(name)
        for registry in (SEGMENTERS, MODELS)
        for name in registry.classes
    }
    shown = set(kinds.values())
    sections = {"The recipe": RecipeSettings, **kinds}
    return HEAD + "".join(section(title, kind, shown, 2) for title, kind in sections.items())


if __name__ == "__main__":
    PAGE.write_text(settings_page(), encoding="utf-8")
