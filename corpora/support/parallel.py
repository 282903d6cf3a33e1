"""Working on a stream of blocks with all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from corpora.support.threads import thread_count

Block = TypeVar("Block")
Result = TypeVar("Result")

_MAX_THREADS = 8
"""One thread takes in all results, and more than these would only wait for it."""


def worker_count() -> int:
    """The threads that `ordered_map` uses."""
    return min(thread_count(), _MAX_THREADS)


def ordered_map(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """Like `map`, in threads, and never more than a few blocks ahead of the caller."""
    workers = worker_count()
    if workers == 1:
        yield from map(work, blocks)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > workers + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
