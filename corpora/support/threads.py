"""How many cores one step may use, and a simple way to use a second."""

import os
from collections.abc import Iterator
from typing import TypeVar

Item = TypeVar("Item")
THREADS_VARIABLE = "LM_BUILDER_THREADS"


def thread_count() -> int:
    """The cores that this process may use, unless `LM_BUILDER_THREADS` says otherwise."""
    stated = os.environ.get(THREADS_VARIABLE, "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make the next item in a thread while the caller works on this one."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
