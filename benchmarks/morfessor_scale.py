"""Morfessor's time and memory on long word lists, and how fast it cuts. Needs `wordfreq`.

    python benchmarks/morfessor_scale.py [TEXT]

The lists are 70,000 and 700,000 Finnish words, and the million commonest of TEXT, such as the
`30M.txt` of `large_texts.py`.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import wordfreq
from harness import LM_BUILDER, measure, print_table

from corpora.normalize import Normalizer
from corpora.word_list import WordList
from lm_builder import load_segmenter

FINNISH_SIZES = 70_000, 700_000
TEXT_SIZE = 1_000_000


def train(words, language, scratch):
    listing = scratch / "words.txt"
    listing.write_text("".join(f"1 {word}\n" for word in words), "utf-8")
    options = ["--format", "counts", "--language", language, "-o", scratch / "segmenter"]
    return measure([*LM_BUILDER, "segmenter", "train", "morfessor", listing, *options])


def cutting_seconds(words, folder):
    """Wall and CPU time, for blocks as the pipeline cuts them."""
    method = load_segmenter(folder).segmenter.segmenter
    method.cut_mask(words[:1])
    wall, cpu = time.perf_counter(), time.process_time()
    for block in WordList.of(words).blocks():
        method.cut_mask(words[block])
    return time.perf_counter() - wall, time.process_time() - cpu


def row(name, words, language, scratch):
    process = train(words, language, scratch)
    return [
        f"{len(words):,} {name}",
        f"{sum(map(len, words)) / len(words):.1f}",
        f"{process.seconds:.1f}",
        f"{process.cpu_seconds:.1f}",
        f"{process.peak_megabytes:.0f}",
        *(f"{len(words) / each:,.0f}" for each in cutting_seconds(words, scratch / "segmenter")),
    ]


def word_lists(texts):
    listed = "\n".join(wordfreq.iter_wordlist("fi", "large"))
    finnish = list(dict.fromkeys(Normalizer(language="fi").words(listed)))
    for size in FINNISH_SIZES:
        yield "Finnish", finnish[:size], "fi"
    for path in texts:
        counts = Counter()
        with path.open(encoding="utf-8") as text:
            while lines := text.readlines(1 << 22):
                counts.update("".join(lines).split())
        yield f"of {path.name}", [word for word, _ in counts.most_common(TEXT_SIZE)], "hu"


def main(texts):
    with tempfile.TemporaryDirectory() as scratch:
        train(["házak", "házban"], "hu", Path(scratch))  # Compiles the kernels.
        print_table(
            ["types", "letters", "wall s", "CPU s", "peak MB", "cut a second", "a CPU second"],
            (row(*words, Path(scratch)) for words in word_lists(texts)),
        )


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
