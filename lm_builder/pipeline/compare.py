"""A sensible sweep for a text, with no recipe to write."""

import hashlib
from pathlib import Path
from typing import Any

import yaml

from corpora.reading.in_memory import PathOrLines
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.outputs import check_outputs
from lm_builder.pipeline.engine.recipe_files import with_lines_saved
from lm_builder.pipeline.recipe.given_texts import seen_from, text_entry, without_unset
from lm_builder.pipeline.run import cache_folder, run
from lm_builder.report.results import Results

RECIPE_FILE = "recipe.yaml"
SWEEP = {
    "segmenters": [
        {"type": "word"},
        {"type": "char"},
        {"type": "morfessor", "corpus_weight": [0.1, 0.3]},
        {"type": "fitted", "vocab_size": [250, 1000, 4000, 16000]},
        {"type": "sentencepiece", "vocab_size": [250, 1000, 4000]},
    ],
    "marking": ["left", "tag"],
    "models": [{"type": "ngram", "order": 6}],
}


def compare(
    text: PathOrLines,
    out: Path | str,
    *,
    dev: PathOrLines | None = None,
    test: PathOrLines | None = None,
    raw: bool = False,
    jobs: int = 1,
    memory: str | int | None = None,
    overwrite: bool = False,
    **corpus: Any,
) -> Results:
    """Compare words, characters and several kinds of morph, and leave the recipe in `out`.

    Further keywords are those of a recipe's `corpus`, such as `language` and `format`.
    """
    out = Path(out)
    if not overwrite:
        _check_unedited(out / RECIPE_FILE)
    given = {"train": text, "dev": dev, "test": test}
    texts = {part: text_entry(one, part) for part, one in given.items()}
    recipe = {"corpus": without_unset(texts | {"clean": raw or None} | corpus), **SWEEP}
    check_outputs([out / RECIPE_FILE], texts.values())
    recipe = with_lines_saved(recipe, cache_folder(out, None))
    limit = without_unset({"memory": memory})
    results = run(recipe, out, overrides=limit, jobs=jobs, overwrite=overwrite)
    body = yaml.safe_dump(
        seen_from(out, recipe), sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    write_text(out / RECIPE_FILE, _header(body) + body)
    return results


def _header(body: str) -> str:
    digest = hashlib.sha256(body.encode()).hexdigest()[:8]
    return f"# Written by `lm-builder compare` ({digest}). Edit it for `lm-builder run`.\n"


def _check_unedited(recipe: Path) -> None:
    if recipe.is_file():
        header, _, body = recipe.read_text(encoding="utf-8", errors="replace").partition("\n")
        if header + "\n" != _header(body):
            raise InputError(
                "holds your own edits, which `compare` would overwrite; use `lm-builder run` "
                "on it, name another folder, or add --overwrite",
                recipe,
            )
