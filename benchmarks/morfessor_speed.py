"""Morfessor training on the word types of hu-nerkor, beside the `morfessor` package.

    python benchmarks/morfessor_speed.py WORK_FOLDER

The package takes minutes, so its result is kept in WORK_FOLDER and used again. Delete
`package.json` there to time it anew.
"""

import compileall
import dataclasses
import json
import os
import sys
from pathlib import Path

import morfessor
from harness import LM_BUILDER, Measurement, best_of, data_folder, measure, print_table

from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.support.cores.threads import THREADS_VARIABLE, thread_count

# What the `morfessor` command runs. Its defaults are ours: types count once, a hyphen is split.
COMMAND = "import morfessor as m; m.main(m.get_default_argparser().parse_args())"


def write_word_counts(path):
    corpus = read_corpus([data_folder() / "text/hu-nerkor/train.txt.xz"], Normalizer(language="hu"))
    counts = corpus.lines.type_counts()
    path.write_text("".join(f"{count} {word}\n" for word, count in counts.items()), "utf-8")


def run_package(words, segmentation, kept):
    if not kept.exists():
        options = ["--traindata-list", "--encoding", "utf-8", "--randseed", "1"]
        run = measure([sys.executable, "-c", COMMAND, *options, "-t", words, "-S", segmentation])
        kept.write_text(json.dumps(dataclasses.asdict(run)))
    return Measurement(**json.loads(kept.read_text()))


def run_ours(words, folder, threads):
    os.environ[THREADS_VARIABLE] = str(threads)
    options = ["--format", "counts", "--language", "hu", "--set", "atoms=characters", "-o", folder]
    return best_of(5, [*LM_BUILDER, "segmenter", "train", "morfessor", words, *options])


def compile_bytecode():
    """As pip has done for the package."""
    for name in ("corpora", "segmentation", "lm_builder"):
        compileall.compile_dir(Path(__file__).parents[1] / name, quiet=1)


def judged_by_package(segmentation):
    """The words, morphs and cost of exactly these analyses.

    `load_segmentations` would nest each analysis to the right, which changes some of them.
    """
    rows = list(morfessor.MorfessorIO("utf-8").read_segmentation_file(str(segmentation)))
    model = morfessor.BaselineModel()
    model.load_data((count, morph) for count, _, morphs in rows for morph in morphs)
    model._corpus_coding.boundaries = sum(count for count, _, _ in rows)
    return {word for _, word, _ in rows}, model.types, model.get_cost()


def main(work):
    work.mkdir(parents=True, exist_ok=True)
    words = work / "words.txt"
    if not words.exists():
        write_word_counts(words)
    package = run_package(words, work / "package.segm", work / "package.json")
    compile_bytecode()
    cores = thread_count()
    alone, ours = run_ours(words, work / "alone", 1), run_ours(words, work / "ours", cores)
    if len({(work / name / "segmentation.txt").read_bytes() for name in ("alone", "ours")}) > 1:
        sys.exit("The number of threads changed the morphs.")
    their_words, their_morphs, their_cost = judged_by_package(work / "package.segm")
    our_words, our_morphs, our_cost = judged_by_package(work / "ours/segmentation.txt")
    if our_words != their_words:
        sys.exit("The two trainers saw different words.")
    print_table(
        ["trainer", "wall s", "CPU s", "peak MB", "morphs", "cost, nats"],
        [
            [
                name,
                f"{run.seconds:.2f}",
                f"{run.cpu_seconds:.2f}",
                f"{run.peak_megabytes:.0f}",
                f"{morphs:,}",
                f"{cost:,.0f}",
            ]
            for name, run, morphs, cost in [
                (f"morfessor {morfessor.__version__}", package, their_morphs, their_cost),
                ("lm-builder, 1 thread", alone, our_morphs, our_cost),
                (f"lm-builder, {cores} threads", ours, our_morphs, our_cost),
            ]
        ],
    )
    # The package has one thread, so wall time beyond its CPU time was spent waiting for a core.
    if package.seconds > 1.05 * package.cpu_seconds:
        print("\nThe package ran on a busy machine, which lengthens even its CPU time.")
    print(
        f"\n{len(our_words):,} words: {package.cpu_seconds / ours.cpu_seconds:.0f} times less CPU "
        f"time, {min(package.seconds, package.cpu_seconds) / ours.seconds:.0f} times less wall "
        f"time, cost {our_cost / their_cost - 1:+.3%}."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
