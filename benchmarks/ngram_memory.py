"""Estimate 6-grams from ever longer texts, at once and in shards.

    python benchmarks/ngram_memory.py WORK_FOLDER
    python benchmarks/ngram_memory.py WORK_FOLDER beyond_32_bits    # afterwards; two minutes

The text is hu-novels in 8,000 BPE units, and copies of it in which the units are shuffled, so that
each copy brings new n-grams. The kernel holds the address space of `ngram train` to 2 GB. Each ARPA
goes through a pipe to `cksum`. This takes three minutes, and the temporary folder needs 7 GB.
"""

import shlex
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from harness import LM_BUILDER, measure, print_table
from ngram_speed import ORDER, write_units

from corpora.reserved import RESERVED, SENTENCE_END_ID
from corpora.support.cores.shards import Shard, shard_folder
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.kneser_ney import counting_shards, estimate
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.unit_text import read_units

MULTIPLES = (1, 3, 8)
PRUNE = (0, 0, 1)
LONGEST_UNITS = 4_400_000_000


def shuffled_copy(text, seed):
    units = np.array([f"{unit} " for unit in text.vocabulary], object)
    np.random.default_rng(seed).shuffle(units[len(RESERVED) :])
    units[SENTENCE_END_ID] = "\n"
    return "".join(units[np.insert(text.ids, text.offsets[1:], SENTENCE_END_ID)])


def piped(command):
    return measure(["bash", "-o", "pipefail", "-c", f"{shlex.join(map(str, command))} | cksum"])


def train(text, *options):
    command = [*LM_BUILDER, "ngram", "train", text, "--order", ORDER, "-o", "-", *options]
    return piped(["prlimit", f"--as={2 << 30}", *command])


def in_shards(folder):
    """What a recipe does with `--jobs 2`."""
    text = TokenText.load(folder, "copies")
    with shard_folder() as shards, ProcessPoolExecutor(2) as pool:
        for shard_round in counting_shards(text, ORDER, PRUNE, shards):
            list(pool.map(Shard.do, shard_round))
        write_arpa(estimate(text, ORDER, PRUNE, shards), "-")


def beyond_32_bits(folder):
    """Sentences of 1,000 `<unk>`, whose untouched zeros take no memory, and then the real text."""
    real = read_units(folder / "test.txt")
    ids = np.zeros(LONGEST_UNITS + len(real.ids), np.int32)
    ids[LONGEST_UNITS:] = real.ids
    offsets = np.append(np.arange(0, LONGEST_UNITS, 1000), real.offsets + LONGEST_UNITS)
    model = estimate(TokenText(real.vocabulary, ids, offsets), 2)
    ending = 10 ** model.advance(model.advance(model.start(), 0)[1], SENTENCE_END_ID)[0]
    if model.ngrams != estimate(real, 2).ngrams + 3 or abs(ending * 1000 - 1) > 1e-5:
        sys.exit(f"wrong model: {model.ngrams} n-grams, and a sentence ends with {ending}")


def row(name, units, run):
    checksum, size = run.output.split()
    return (
        name, f"{units / 1e6:.1f}", f"{run.seconds:.0f}", f"{run.cpu_seconds:.0f}",
        f"{run.cpu_seconds / units * 1e6:.2f}", f"{run.peak_megabytes:.0f}",
        f"{int(size) / 1e9:.1f}", checksum,
    )  # fmt: skip


def rows(folder):
    real, copies = read_units(folder / "train.txt"), folder / "copies.txt"
    train(folder / "test.txt", "--memory", "300M")  # Fills the compile cache.
    with copies.open("w", encoding="utf-8") as stream:
        for multiple in range(1, MULTIPLES[-1] + 1):
            print(shuffled_copy(real, multiple), end="", file=stream, flush=True)
            units = multiple * len(real.ids)
            if multiple in MULTIPLES:
                yield row("whole", units, train(copies))
    pruning = ("--prune", ",".join(map(str, PRUNE)))
    yield row("pruned", units, train(copies, *pruning))
    yield row("pruned, `--memory 300M`", units, train(copies, *pruning, "--memory", "300M"))
    read_units(copies).save(folder, "copies")
    itself = [sys.executable, __file__, folder]
    yield row("pruned, in shards", units, piped([*itself, in_shards.__name__]))
    for path in folder.glob("copies.*"):
        path.unlink()


def main(folder):
    write_units(folder)
    header = ("model", "M units", "wall s", "CPU s", "CPU s per M units", "peak MB", "ARPA GB")
    print_table((*header, "checksum"), rows(folder))


if __name__ == "__main__":
    globals()[sys.argv[2] if sys.argv[2:] else "main"](Path(sys.argv[1]))
