"""Prune and mix ARPA files of three sizes, to show that time is linear and memory is small.

    python benchmarks/ngram_refit_scale.py WORK_FOLDER [SHARE ...]

The models are 6-grams of a quarter, a half and all of the text of `ngram_speed.py`, which may
share the folder. It needs 8 GB, and the run takes about five minutes.
"""

import sys
from pathlib import Path

from harness import LM_BUILDER, measure, print_table
from ngram_speed import ORDER, fresh_run, write_units
from unit_texts import word_perplexity

from lm_builder.ngram.formats.arpa.reader import read_arpa, stated_sizes

SHARES = (0.25, 0.5, 1.0)
NGRAM = [*LM_BUILDER, "ngram"]


def model_of(lines, path):
    text = path.with_suffix(".txt")
    text.write_bytes(b"".join(lines))
    fresh_run([*NGRAM, "train", "--order", ORDER, text, "-o"], path)
    return sum(stated_sizes(path))


def row(folder, name, ngrams, *arguments):
    output = folder / "refitted.arpa"
    run = fresh_run([*NGRAM, *arguments, "--memory", "1G", "-o"], output)
    model = read_arpa(output)
    return (
        name,
        f"{ngrams / 1e6:.1f}M",
        f"{model.ngrams / 1e6:.1f}M",
        f"{run.seconds:.1f}",
        f"{run.cpu_seconds:.1f}",
        f"{run.cpu_seconds / ngrams * 1e6:.2f}",
        f"{run.peak_megabytes:.0f}",
        f"{word_perplexity(model, folder):,.0f}",
    )


def rows(folder, lines):
    whole, first, second = (folder / f"{name}.arpa" for name in ("whole", "first", "second"))
    ngrams = model_of(lines, whole)
    for name, share in (("prune to 10%", 0.1), ("prune to 80%", 0.8)):
        yield row(folder, name, ngrams, "prune", whole, "--max-ngrams", int(share * ngrams))
    half = len(lines) // 2
    ngrams = model_of(lines[:half], first) + model_of(lines[half:], second)
    yield row(folder, "mix two halves", ngrams, "mix", first, second, "--weights", "1,1")


def warm_up(folder, lines):
    first, second, output = (folder / f"{name}.arpa" for name in ("first", "second", "refitted"))
    budget = model_of(lines[:500], first) + model_of(lines[500:1000], second)
    mix = [*NGRAM, "mix", first, second, "--weights", "1,1", "--max-ngrams", budget // 2]
    measure([*mix, "-o", output])


def main(folder, shares):
    write_units(folder)
    lines = (folder / "train.txt").read_bytes().splitlines(keepends=True)
    warm_up(folder, lines)
    header = "work", "n-grams in", "out", "wall s", "CPU s", "µs an n-gram", "peak MB", "perplexity"
    table = (one for share in shares for one in rows(folder, lines[: int(share * len(lines))]))
    print_table(header, table)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(float, sys.argv[2:])) or SHARES)
