"""`lm-builder build` beside a grid of 60 rows: python benchmarks/build_grid.py WORK [CORPUS]..."""

import json
import os
import sys
from pathlib import Path

from builds import best_row, build_command, cells, texts_of
from harness import print_table

JOBS = len(os.sched_getaffinity(0))
GRID = {
    "segmenters": [
        {"type": "morfessor", "vocab_size": [500, 2000, 8000], "dampening": ["ones", "none"]},
        {"type": "sentencepiece", "model": "bpe", "vocab_size": [500, 2000]},
        {"type": "sentencepiece", "vocab_size": 1000},
        {"type": "char"},
    ],
    "marking": ["left", "both", "tag"],
    "models": [{"type": "ngram", "order": [4, 6]}],
}


def grid(work, corpus):
    recipe = work / f"{corpus}.yaml"
    recipe.write_text(json.dumps({"corpus": texts_of(corpus) | {"language": corpus[:2]}, **GRID}))
    return best_row(work / f"{corpus}-grid", ["run", recipe, "--jobs", JOBS])


def built(work, corpus):
    return best_row(work / f"{corpus}-build", [*build_command(corpus), "--jobs", JOBS])


if __name__ == "__main__":
    work = Path(sys.argv[1])
    work.mkdir(parents=True, exist_ok=True)
    rows = (
        [corpus, way.__name__, *cells(way(work, corpus))]
        for corpus in sys.argv[2:] or ["fi-books", "kn-bible", "zu-nchlt"]
        for way in (grid, built)
    )
    print_table(["corpus", "way", "model", "perplexity", "CPU s", "wall s"], rows)
