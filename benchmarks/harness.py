"""What all benchmarks share: the data folder, and timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

LM_BUILDER = [sys.executable, "-m", "lm_builder"]


def data_folder():
    """The real data, or a quiet exit without it."""
    folder = os.environ.get("LM_BUILDER_DATA")
    if not folder:
        print("skipped: LM_BUILDER_DATA is not set")
        sys.exit(0)
    return Path(folder).resolve()


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str


def measure(command, stdin=os.devnull, stdout=None):
    """Run a process to its end. Its output goes to the file `stdout`, or is returned."""
    with tempfile.TemporaryDirectory() as scratch:
        usage, output = Path(scratch, "usage"), Path(stdout or Path(scratch, "output"))
        # GNU time forks from a tiny process, so our own memory is not counted in the peak.
        timed = ["/usr/bin/time", "-o", usage, "-f", "%U %S %M", *command]
        with Path(stdin).open("rb") as source, output.open("wb") as sink:
            start = time.perf_counter()
            done = subprocess.run(
                list(map(str, timed)), stdin=source, stdout=sink, stderr=subprocess.PIPE
            )
            seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr.decode(errors='replace')}")
        user, system, kilobytes = map(float, usage.read_text().split())
        text = "" if stdout else output.read_text(encoding="utf-8")
        return Measurement(seconds, user + system, kilobytes / 1024, text)


def best_of(runs, command, **files):
    """The fastest of several runs; the first also warms the compile cache."""
    return min((measure(command, **files) for _ in range(runs)), key=lambda run: run.seconds)


def print_table(header, rows):
    """Print a Markdown table, ready for the docs."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
