"""Computing a step into the cache: once, whole, and safely beside other runs."""

import time
from pathlib import Path

from corpora.support.cores.shards import finish, seconds_spent
from corpora.support.errors import InputError
from corpora.support.files import claimed, read_json, remove, write_json
from corpora.support.memory.limit import give_back_memory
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
    with claimed(step.cache / f"{step.key}.partial", lock_file(step)) as partial:
        if is_cached(step):
            remove(step.checkpoints)
            return
        remove(step.folder)
        step.checkpoints.mkdir(exist_ok=True)
        try:
            finish(step.checked_shards())
            started = time.perf_counter() - seconds_spent(step.checkpoints)
            step.compute(partial)
        finally:
            give_back_memory()
            if not any(step.checkpoints.iterdir()):
                step.checkpoints.rmdir()
        if not step.key.endswith(step.current_key()):
            remove(step.checkpoints)
            raise InputError("an input file changed during the run; run again")
        write_json(partial / TIMING_FILE, {"seconds": time.perf_counter() - started})
        partial.rename(step.folder)
        remove(step.checkpoints)
