"""Estimate a 6-gram beside lmplz, and read and score it beside KenLM's query.

    python benchmarks/ngram_speed.py WORK_FOLDER

The text is hu-novels in 8,000 BPE units. This takes four minutes, and the folder needs 4 GB.
"""

import io
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import sentencepiece
from harness import LM_BUILDER, measure, print_table
from unit_texts import words_of

from lm_builder.ngram.formats.arpa.reader import read_arpa

ORDER = 6
PIECES = 8000
SORTING_MEMORIES = ("1G", "500M", "300M", "200M", "100M")


def write_units(folder):
    """Write `train.txt` and `test.txt`, unless an earlier run has."""
    if (folder / "test.txt").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    texts = {split: words_of("hu-novels", split) for split in ("train", "test")}
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{w}\t{count}" for w, count in texts["train"].type_counts().items()),
        model_writer=model,
        input_format="tsv",
        model_type="bpe",
        vocab_size=PIECES,
        character_coverage=1.0,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    for split, words in texts.items():
        cut = list(map(" ".join, pieces.encode(list(words.vocabulary), out_type=str)))
        spelled = dict(zip(words.vocabulary, cut, strict=True))
        lines = (" ".join(map(spelled.get, sentence)) + "\n" for sentence in words)
        (folder / f"{split}.txt").write_text("".join(lines), encoding="utf-8")


def fresh_run(command, output):
    """No run pays for writing out the file of the one before, or for replacing its own."""
    os.sync()
    output.unlink(missing_ok=True)
    return measure([*command, output])


def runs_in_turns(folder, our_run):
    """Each sorting memory of lmplz follows a run of ours, since the machine's speed drifts."""
    ours, runs = [], {}
    for size in SORTING_MEMORIES:
        ours.append(our_run())
        command = ["lmplz", "-o", ORDER, "-S", size, "-T", folder, "--discount_fallback"]
        command += ["--text", folder / "train.txt", "--arpa"]
        runs[size] = fresh_run(command, folder / "lmplz.arpa")
    return ours, runs


def largest_difference(folder):
    ours = read_arpa(folder / "ours.arpa")
    theirs = read_arpa(folder / "lmplz.arpa", ours.units)
    largest = 0
    for level, peer in zip(ours.levels, theirs.levels, strict=True):
        if not all(
            np.array_equal(vars(level)[k], vars(peer)[k]) for k in ("tokens", "first_child")
        ):
            sys.exit("the two models have different n-grams")
        for key in ("log10_probability", "log10_backoff"):
            largest = max(largest, np.abs(vars(level)[key] - vars(peer)[key]).max(initial=0))
    return ours.ngrams, largest


def row(name, run):
    return name, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.peak_megabytes:.0f}"


def main(folder):
    write_units(folder)
    arpa, test = folder / "ours.arpa", folder / "test.txt"
    train = [*LM_BUILDER, "ngram", "train", "--order", ORDER]
    ppl = [*LM_BUILDER, "ppl", "--marking", "sentencepiece", "--json"]
    fresh_run([*train, test, "-o"], arpa)  # These two fill the compile cache.
    measure([*ppl, arpa, test])

    runs, peers = runs_in_turns(
        folder, lambda: fresh_run([*train, folder / "train.txt", "-o"], arpa)
    )
    ours = min(runs, key=lambda run: run.seconds)
    scored, queried = measure([*ppl, arpa, test]), measure(["query", "-v", "summary", arpa], test)
    foreign = measure([*ppl, folder / "lmplz.arpa", test])
    native = measure(["query", "-v", "summary", folder / "lmplz.arpa"], test)
    rows = [row("`lm-builder ngram train`", ours)]
    rows += [row(f"`lmplz -S {size}`", run) for size, run in peers.items()]
    rows += [row("`lm-builder ppl`", scored), row("`query`", queried)]
    rows += [row("`lm-builder ppl` on the file of `lmplz`", foreign)]
    rows += [row("`query` on the file of `lmplz`", native)]
    print_table(("process", "wall s", "CPU s", "peak MB"), rows)

    best = min(run.seconds for run in peers.values())
    size = [size for size, run in peers.items() if run.seconds <= 1.1 * best][-1]
    print(f"\nAgainst the fastest lmplz: {ours.seconds / best:.2f} of the time")
    turns = (one.seconds / other.seconds for one, other in zip(runs, peers.values(), strict=True))
    print("In each turn:", ", ".join(f"{share:.2f}" for share in turns))
    memory = ours.peak_megabytes / peers[size].peak_megabytes
    print(f"Against lmplz -S {size}, the smallest within 10% of that: {memory:.2f} of the memory")
    print(f"Against query: {scored.seconds / queried.seconds:.2f} of the time")
    expected = float(re.search(r"excluding OOVs:\s*(\S+)", queried.output)[1])
    print(f"Perplexity {json.loads(scored.output)['unit_perplexity']:.5f}; query: {expected:.5f}")
    print(
        "The same {:,} n-grams; weights differ by at most {:.1e}".format(
            *largest_difference(folder)
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
