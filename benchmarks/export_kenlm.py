"""Write KenLM binaries from a model folder, beside `build_binary` from the ARPA file.

    python benchmarks/export_kenlm.py WORK_FOLDER [CORPUS]

The model is a 6-gram over 4,000 SentencePiece units, of fi-books unless a corpus is named.
"""

import json
import sys
from pathlib import Path

import kenlm
import numpy as np
from harness import LM_BUILDER, best_of, data_folder, measure, print_table

from lm_builder import load_model
from lm_builder.ngram.formats.unit_text import read_units

FORMATS = {
    "probing": ("--structure probing", "probing"),
    "trie": ("", "-a 64 trie"),
    "trie, 8 bits": ("--quantize 8", "-a 64 -q 8 -b 8 trie"),
}


def train(folder, corpus):
    texts = data_folder() / "text" / corpus
    recipe = {
        "corpus": {part: str(texts / f"{part}.txt.xz") for part in ("train", "dev", "test")},
        "segmenters": [{"type": "sentencepiece", "model": "bpe", "vocab_size": 4000}],
        "models": [{"type": "ngram", "order": 6}],
    }
    (folder / "recipe.yaml").write_text(json.dumps(recipe))
    measure([*LM_BUILDER, "run", folder / "recipe.yaml", "--out", folder / "run"])
    [model] = (folder / "run" / "models").iterdir()
    measure([*LM_BUILDER, "export", model, "--to", "arpa", "-o", folder / "arpa"])
    measure([*LM_BUILDER, "segment", model, texts / "test.txt.xz"], stdout=folder / "test.txt")
    return model


def scores_of(path, sentences):
    loaded = kenlm.Model(str(path))
    return np.array([hit[0] for units in sentences for hit in loaded.full_scores(" ".join(units))])


def queried(path, units):
    """What KenLM's `query` gives each unit. It prints `unit=id order score` and a tab."""
    lines = measure(["query", "-v", "word", path], stdin=units).output
    return np.array([float(hit.split()[-1]) for hit in lines.split("\t")[:-1]])


def main(folder, corpus="fi-books"):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    model = train(folder, corpus)
    inner = load_model(model).language_model
    text = read_units(folder / "test.txt")
    exact = inner.log10_probabilities(text)
    words = sum(not unit.startswith("+") for units in text for unit in units) + len(text)
    print(f"{inner.ngrams:,} n-grams")
    rows = []
    for name, (ours, theirs) in FORMATS.items():
        export = [*LM_BUILDER, "export", model, "--to", "kenlm", "-o", folder / "ours"]
        build = ["build_binary", "-S", "1G", *theirs.split(), folder / "arpa" / "lm.arpa"]
        for tool, command, path in (
            ("lm-builder", [*export, *ours.split()], folder / "ours" / "lm.bin"),
            ("build_binary", [*build, folder / "theirs.bin"], folder / "theirs.bin"),
        ):
            run = best_of(2, command)
            error = scores_of(path, text) - exact
            by_query = queried(path, folder / "test.txt") - exact
            costs = (
                f"{run.seconds:.1f}",
                f"{run.cpu_seconds:.1f}",
                f"{run.peak_megabytes:.0f}",
                f"{path.stat().st_size:,}",
            )
            rise = f"{10 ** (-error.sum() / words) - 1:+.3%}"
            errors = (f"{abs(found).max():.1e}" for found in (error, by_query))
            rows.append([name, tool, *costs, *errors, rise])
    header = ["s", "CPU s", "peak MB", "bytes", "error", "in `query`", "word perplexity"]
    print_table(["format", "written by", *header], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
