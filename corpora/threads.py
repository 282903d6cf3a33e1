"""How many cores one step may use."""

import os

THREADS_VARIABLE = "LM_BUILDER_THREADS"


def thread_count() -> int:
    """The cores that this process may use, unless `LM_BUILDER_THREADS` says otherwise."""
    stated = os.environ.get(THREADS_VARIABLE, "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
