"""How soon the light commands answer, how long a first run compiles, and what a busy machine costs.

It takes about three minutes, and needs the machine to itself.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import LM_BUILDER, best_of, measure, print_table

from corpora.support.cores.threads import thread_count

FROM_PYTHON = "import sys, torch, lm_builder; lm_builder.run('demo', sys.argv[1])"


@contextmanager
def one_busy_process_a_core():
    spinners = [
        subprocess.Popen([sys.executable, "-c", "while 1: 0"]) for _ in range(thread_count())
    ]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def demo(out, *environment):
    return measure(["env", *environment, *LM_BUILDER, "run", "demo", "-o", out])


with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    (scratch / "line.txt").write_text("ház +ak +ban\n", encoding="utf-8")
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "compiled")
    for name in ("OMP_NUM_THREADS", "OMP_WAIT_POLICY", "GOMP_SPINCOUNT"):
        os.environ.pop(name, None)
    runs = {
        "`--help`": best_of(5, [*LM_BUILDER, "--help"]),
        "`rejoin`, one line": best_of(5, [*LM_BUILDER, "rejoin", scratch / "line.txt"]),
        "`run demo`, the first time, with compiling": demo(scratch / "first"),
        "`run demo` into another folder": (alone := demo(scratch / "alone")),
        "the same with threads that always spin": demo(scratch / "spun", "GOMP_SPINCOUNT=300000"),
    }
    with one_busy_process_a_core():
        busy = {
            "`run demo` beside one busy process a core": demo(scratch / "busy"),
            "the same from Python, with torch imported first": measure(
                [sys.executable, "-c", FROM_PYTHON, scratch / "python"]
            ),
        }
print_table(
    ["command", "wall s", "CPU s"],
    [[name, f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}"] for name, run in (runs | busy).items()],
)
ratios = " and ".join(f"{run.seconds / alone.seconds:.1f}" for run in busy.values())
print(f"\nOn the busy machine the demo takes {ratios} times as long as alone.")
