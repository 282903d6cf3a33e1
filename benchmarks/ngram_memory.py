"""Estimate 6-grams from up to ten times hu-novels under a hard limit of 2 GB.

    python benchmarks/ngram_memory.py WORK_FOLDER

The text is sampled from a trigram of hu-novels in 8,000 BPE units. The kernel holds the
address space to 2 GB. Each ARPA goes through a pipe to `cksum`, and the last is made again with
all in memory, which takes 8 GB. The temporary folder needs 10 GB.
"""

import shlex
import sys
from pathlib import Path

from harness import LM_BUILDER, measure, print_table
from ngram_speed import ORDER, write_units

from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.unit_text import read_units

MULTIPLES = (1, 3, 10)


def train(text, memory, limit=()):
    command = [*limit, *LM_BUILDER, "ngram", "train", text, "--order", ORDER, "-o", "-"]
    pipeline = f"{shlex.join(map(str, command))} --memory {memory} | cksum"
    return measure(["bash", "-o", "pipefail", "-c", pipeline])


def row(multiple, units, memory, run):
    checksum, size = run.output.split()
    return (
        multiple, f"{units / 1e6:.1f}", memory, f"{run.cpu_seconds:.0f}",
        f"{run.cpu_seconds / units * 1e6:.2f}", f"{run.peak_megabytes:.0f}",
        f"{int(size) / 1e9:.1f}", checksum,
    )  # fmt: skip


def main(folder):
    write_units(folder)
    real = read_units(folder / "train.txt")
    model, sampled = estimate(real, 3), folder / "sampled.txt"
    train(folder / "test.txt", "2G")  # Fills the compile cache.
    rows, units = [], 0
    with sampled.open("w", encoding="utf-8") as stream:
        for multiple in range(1, MULTIPLES[-1] + 1):
            sample = model.sample(len(real), seed=multiple)
            stream.writelines(" ".join(sentence) + "\n" for sentence in sample)
            stream.flush()
            units += len(sample.ids)
            if multiple in MULTIPLES:
                run = train(sampled, "2G", ["prlimit", f"--as={2 << 30}"])
                rows.append(row(multiple, units, "2G", run))
    rows.append(row(MULTIPLES[-1], units, "1T", train(sampled, "1T")))
    sampled.unlink()
    header = ("times hu-novels", "M units", "`--memory`", "CPU s", "CPU s per M units", "peak MB")
    print_table((*header, "ARPA GB", "checksum"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
