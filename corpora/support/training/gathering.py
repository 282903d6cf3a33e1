"""Running torch's threads on one core while that is faster.

A small network's threads wait for each other hundreds of times in one update. If other work holds
every core, a thread that is woken must first wait for its turn, which takes far longer than its
task. On one core they hand the turn to each other. Their number stays, and so does every result.
"""

import ctypes
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from corpora.support.training.spinning import THREADS

_STRETCH_IN_A_CROWD = 1.2
"""Threads whose wall time is this many times their CPU time get less than one core in all."""
_UPDATES_BETWEEN_TRIALS = 32


class Gathering:
    """Compares the wall time of an update with threads apart and together.

    CPU time cannot judge between them, since threads that wait for each other use it up too.
    """

    def __init__(self, is_wanted: bool):
        self._is_possible = is_wanted and THREADS.is_dir()
        self._updates, self._is_crowded = 0, False
        self._seconds_apart = self._seconds_together = 0.0

    @contextmanager
    def update(self) -> Iterator[None]:
        """Run one update in the way that was faster when last tried."""
        self._updates += 1
        if self._updates % _UPDATES_BETWEEN_TRIALS == 0:
            self._seconds_apart = self._seconds_together = 0.0
        gathers = self._is_crowded and self._seconds_apart > self._seconds_together
        start, cpu_start = time.perf_counter(), time.process_time()
        with _on_this_core() if gathers else nullcontext():
            yield
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        if gathers:
            self._seconds_together = seconds
        else:
            self._seconds_apart = seconds
            self._is_crowded = self._is_possible and seconds > _STRETCH_IN_A_CROWD * cpu_seconds


@contextmanager
def _on_this_core() -> Iterator[None]:
    usual, before = os.sched_getaffinity(0), {}
    core = ctypes.CDLL(None).sched_getcpu()
    try:
        for thread in _working_threads():
            with suppress(OSError, ValueError):
                before[thread] = os.sched_getaffinity(thread)
                os.sched_setaffinity(thread, [core])
        yield
    finally:
        for thread in _working_threads():
            with suppress(OSError):
                os.sched_setaffinity(thread, before.get(thread, usual))


def _working_threads() -> set[int]:
    """This thread and those of libraries. The program's other Python threads are left alone."""
    others = {thread.native_id for thread in threading.enumerate()} - {threading.get_native_id()}
    return {int(thread.name) for thread in THREADS.iterdir()} - others
