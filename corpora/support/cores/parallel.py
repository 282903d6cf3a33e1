"""Working on a stream of blocks with all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from corpora.support.cores.threads import thread_count
from corpora.support.memory.limit import RUNTIME_BYTES, stated_memory

Block = TypeVar("Block")
Result = TypeVar("Result")

_MAX_THREADS = 8
"""One thread takes in all results, and more than these would only wait for it."""
_BYTES_A_THREAD = 120 << 20


def worker_count() -> int:
    """The threads that `ordered_map` uses."""
    memory = stated_memory()
    affordable = (memory - RUNTIME_BYTES) // _BYTES_A_THREAD if memory else _MAX_THREADS
    return max(min(thread_count(), _MAX_THREADS, affordable), 1)


def ordered_map(
    work: Callable[[Block], Result], blocks: Iterable[Block], threads: int = _MAX_THREADS
) -> Iterator[Result]:
    """Like `map`, in threads, and never more than a few blocks ahead of the caller."""
    workers = min(worker_count(), threads)
    if workers == 1:
        yield from map(work, blocks)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for block in blocks:
            pending.append(pool.submit(copy_context().run, work, block))
            if len(pending) > workers + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
