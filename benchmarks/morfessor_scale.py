"""Morfessor's memory and time on 70,000 and 700,000 Finnish word types. Needs `wordfreq`.

python benchmarks/morfessor_scale.py
"""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
import wordfreq
from harness import LM_BUILDER, measure, print_table

from corpora.normalize import Normalizer
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.baseline.compiled_engine import CompiledEngine
from segmentation.methods.morfessor.baseline.engine import WordList
from segmentation.methods.morfessor.batch import WordBatch

LARGE, SMALL = 700_000, 70_000


class TimedEngine(CompiledEngine):
    epochs, seconds = 0, 0.0

    def run_epoch(self):
        start = time.perf_counter()
        cost = super().run_epoch()
        self.seconds += time.perf_counter() - start
        self.epochs += 1
        return cost


def train(words):
    batch = WordBatch.of(words, Graphemes("fi"))
    engine = TimedEngine(WordList(batch, np.ones(len(words), np.int64), "-"), seed=0)
    engine.converge()
    return engine


def row(name, words, scratch):
    listing = scratch / "words.txt"
    listing.write_text("".join(f"1 {word}\n" for word in words), "utf-8")
    options = ["--format", "counts", "--language", "fi", "-o", scratch / "segmenter"]
    process = measure([*LM_BUILDER, "segmenter", "train", "morfessor", listing, *options])
    engine = train(words)
    return [
        f"{len(words):,} {name}",
        f"{sum(map(len, words)) / len(words):.1f}",
        engine.epochs,
        f"{1e6 * engine.seconds / engine.epochs / len(words):.2f}",
        f"{process.seconds:.1f}",
        f"{process.peak_megabytes:.0f}",
    ]


def main():
    listed = "\n".join(wordfreq.iter_wordlist("fi", "large"))
    words = list(dict.fromkeys(Normalizer(language="fi").words(listed)))[:LARGE]
    train(words[:100])  # Compiles, or loads what was compiled.
    samples = [
        ("commonest", words[:SMALL]),
        ("at random", random.Random(0).sample(words, SMALL)),
        ("commonest", words),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["types", "letters a type", "epochs", "µs a type and epoch", "process s", "peak MB"],
            [row(name, sample, Path(scratch)) for name, sample in samples],
        )


if __name__ == "__main__":
    main()
