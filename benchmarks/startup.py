"""How soon the light commands answer, and how long a first run compiles."""

import os
import tempfile
from pathlib import Path

from harness import LM_BUILDER, best_of, measure, print_table

with tempfile.TemporaryDirectory() as scratch:
    line = Path(scratch, "line.txt")
    line.write_text("ház +ak +ban\n", encoding="utf-8")
    os.environ["NUMBA_CACHE_DIR"] = str(Path(scratch, "compiled"))
    runs = {
        "`--help`": best_of(5, [*LM_BUILDER, "--help"]),
        "`rejoin`, one line": best_of(5, [*LM_BUILDER, "rejoin", line]),
        "`run demo`, compiling first": measure([*LM_BUILDER, "run", "demo", "-o", f"{scratch}/a"]),
        "`run demo`, compiled": measure([*LM_BUILDER, "run", "demo", "-o", f"{scratch}/b"]),
    }
print_table(["command", "seconds"], [[name, f"{run.seconds:.2f}"] for name, run in runs.items()])
