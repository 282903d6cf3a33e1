"""A sensible sweep for a text, with no recipe to write."""

import hashlib
from pathlib import Path
from typing import Any

import yaml

from corpora.support.errors import InputError
from corpora.support.files import write_text
from lm_builder.pipeline.recipe.corpus_settings import as_seen_from
from lm_builder.pipeline.run import run
from lm_builder.report.results import Results

RECIPE_FILE = "recipe.yaml"
SWEEP = {
    "segmenters": [
        {"type": "word"},
        {"type": "char"},
        {"type": "morfessor", "corpus_weight": [0.1, 0.3, 1.0]},
        {"type": "sentencepiece", "vocab_size": [1000, 4000, 16000]},
    ],
    "marking": "left",
    "models": [{"type": "ngram", "order": 6}],
}


def compare(
    text: Path | str,
    out: Path | str,
    *,
    dev: Path | str | None = None,
    test: Path | str | None = None,
    jobs: int = 1,
    **corpus: Any,
) -> Results:
    """Compare words, characters, Morfessor and SentencePiece, and leave the recipe in `out`.

    Further keywords are those of a recipe's `corpus`, such as `language` and `format`.
    """
    out = Path(out)
    _check_unedited(out / RECIPE_FILE)
    texts = {
        part: str(path) for part, path in (("train", text), ("dev", dev), ("test", test)) if path
    }
    corpus = {key: value for key, value in corpus.items() if value is not None}
    results = run({"corpus": texts | corpus, **SWEEP}, out, jobs=jobs)
    from_out = {part: as_seen_from(out, path) for part, path in texts.items()}
    body = yaml.safe_dump(
        {"corpus": from_out | corpus, **SWEEP},
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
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
                "on it, or name another folder",
                recipe,
            )
