"""The JSON Schema of recipes, derived from the settings classes."""

from typing import Any

from pydantic.json_schema import models_json_schema

from corpora.support.settings import Settings
from lm_builder.models.registry import MODELS
from lm_builder.pipeline.recipe.loading import ONLY_KEY, SEARCH_KEY, RecipeSettings
from segmentation.registry import SEGMENTERS

Schema = dict[str, Any]


def recipe_schema() -> Schema:
    """A schema that allows a list wherever a recipe sweeps."""
    sections: dict[str, list[type[Settings]]] = {
        "segmenters": [SEGMENTERS.find(name) for name in SEGMENTERS.classes],
        "models": [MODELS.find(name) for name in MODELS.classes],
    }
    swept = [kind for kinds in sections.values() for kind in kinds]
    references, entries = models_json_schema([(kind, "validation") for kind in swept])
    for definition in entries["$defs"].values():
        for key, value in definition.get("properties", {}).items():
            definition["properties"][key] = _one_or_more(value)

    for kind in sections["models"]:
        entries["$defs"][kind.__name__]["properties"][ONLY_KEY] = _one_or_more({"type": "string"})
    for kind in sections["segmenters"]:
        entries["$defs"][kind.__name__]["properties"][SEARCH_KEY] = {"type": "boolean"}

    schema = RecipeSettings.model_json_schema()
    schema["$defs"] = entries["$defs"] | schema["$defs"]
    properties = schema["properties"]
    for section, kinds in sections.items():
        entry = {"anyOf": [references[kind, "validation"] for kind in kinds], "required": ["type"]}
        properties[section] = _one_or_more(
            {**entry, "description": properties[section]["description"]}
        )
    styles = properties["marking"].pop("anyOf")[0]["items"]
    properties["marking"] |= _one_or_more(styles)
    schema["$defs"]["CorpusSettings"]["properties"] |= schema["$defs"]["Download"]["properties"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "lm-builder recipe",
    }


def _one_or_more(schema: Schema) -> Schema:
    notes: Schema = {
        key: schema.pop(key) for key in ("title", "description", "default") if key in schema
    }
    return {**notes, "anyOf": [schema, {"type": "array", "items": schema}]}
