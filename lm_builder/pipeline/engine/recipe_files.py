"""The files that a run reads, and texts that a Python caller gives in their place."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpora.reading.in_memory import PathOrLines, as_source
from corpora.reading.lines import read_blocks
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.settings import named_files
from lm_builder.pipeline.recipe.loading import Recipe

_TEXT_KEYS = ("train", "dev", "test")


def save_lines(lines: PathOrLines, folder: Path, name: str) -> Path:
    """Write lines in memory below `folder`, where other lines never replace them."""
    if isinstance(source := as_source(lines, name), Path):
        raise InputError(f"expected a list of lines, not {lines!r:.60}", name)
    text = "".join(block.text for block in read_blocks(source))
    path = folder / f"text-{hashlib.sha256(text.encode()).hexdigest()[:20]}" / f"{name}.txt"
    write_text(path, text)
    return path


def with_lines_saved(values: Any, folder: Path, key: str = "") -> Any:
    """A recipe's values with a file in place of each text that is given as `{"lines": ...}`."""
    if isinstance(values, Mapping):
        if key in _TEXT_KEYS and values.keys() == {"lines"}:
            return save_lines(values["lines"], folder, key)
        return {name: with_lines_saved(item, folder, name) for name, item in values.items()}
    if isinstance(values, list):
        return [with_lines_saved(item, folder, key) for item in values]
    return values


def files_of(recipe: Recipe) -> list[Path]:
    """Every file and folder that a recipe names."""
    return named_files([recipe.settings, recipe.segmenters, recipe.models])


def without_other_files(recipe: Recipe, recipe_file: Path | None) -> Recipe:
    """Keep out of the training text what a folder took in: tokens, references, the recipe."""
    corpus = recipe.settings.corpus
    unread = corpus.model_copy(update={**dict.fromkeys(_TEXT_KEYS), "sources": ()})
    others = {
        path.resolve() for path in (*files_of(_with_corpus(recipe, unread)), recipe_file) if path
    }

    def only_text(holder: Any) -> Any:
        texts = holder.train or ()
        kept = [
            text for text in texts if not isinstance(text, Path) or text.resolve() not in others
        ]
        return holder.model_copy(update={"train": tuple(kept) or holder.train})

    sources = tuple(map(only_text, corpus.sources))
    return _with_corpus(recipe, only_text(corpus).model_copy(update={"sources": sources}))


def _with_corpus(recipe: Recipe, corpus: Any) -> Recipe:
    return replace(recipe, settings=recipe.settings.model_copy(update={"corpus": corpus}))
