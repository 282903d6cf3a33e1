"""Computing a step into the cache: once, whole, and safely beside other runs."""

import time
from pathlib import Path

from filelock import FileLock

from corpora.support.errors import InputError
from corpora.support.files import read_json, remove, unfinished, write_json
from lm_builder.pipeline.engine.step import Step

TIMING_FILE = "step.json"


def is_cached(step: Step) -> bool:
    """Whether a step's result is there."""
    return (step.folder / TIMING_FILE).is_file()


def seconds_of(step: Step) -> float:
    """How long a cached step took."""
    return float(read_json(step.folder / TIMING_FILE)["seconds"])


def lock_file(step: Step) -> Path:
    """The file whose lock the one process that computes a step holds."""
    return step.cache / "locks" / step.key


def ensure_cached(step: Step) -> None:
    """Compute a step unless it is cached. A second run waits for the first and reuses its work."""
    lock_file(step).parent.mkdir(parents=True, exist_ok=True)
    # The system frees the lock of a killed process, and the next holder clears what it left.
    with FileLock(lock_file(step)), unfinished(step.cache / f"{step.key}.partial") as partial:
        if is_cached(step):
            return
        remove(partial)
        remove(step.folder)
        partial.mkdir()
        step.checkpoints.mkdir(exist_ok=True)
        started = time.perf_counter()
        try:
            step.compute(partial)
        finally:
            if not any(step.checkpoints.iterdir()):
                step.checkpoints.rmdir()
        remove(step.checkpoints)
        if not step.key.endswith(step.current_key()):
            raise InputError(
                "an input file changed during the run, or a worker has other library versions; "
                "run again"
            )
        write_json(partial / TIMING_FILE, {"seconds": time.perf_counter() - started})
        partial.rename(step.folder)
