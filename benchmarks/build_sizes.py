"""`lm-builder build` on `hu-nerkor` at three sizes: python benchmarks/build_sizes.py WORK"""

import sys
from pathlib import Path

from builds import best_row, build_command, cells
from harness import print_table

SIZES = (100_000, 400_000, None)


def built(work, size):
    limit = ["--max-ngrams", size] if size else []
    return best_row(work / f"hu-nerkor-{size}", [*build_command("hu-nerkor"), *limit])


if __name__ == "__main__":
    rows = ([size or "none", *cells(built(Path(sys.argv[1]), size))] for size in SIZES)
    print_table(["limit", "model", "perplexity", "CPU s", "wall s"], rows)
