"""How many cores one step may use, and a simple way to use a second."""

import os
from collections.abc import Iterator
from contextvars import copy_context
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

    context = copy_context()

    def make() -> Item | None:
        return context.run(lambda: next(items, None))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(make)
        while (item := coming.result()) is not None:
            coming = pool.submit(make)
            yield item
