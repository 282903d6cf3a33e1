"""Keeping torch's threads from spinning while other work needs the cores.

On Linux they come from GNU OpenMP, whose threads spin for milliseconds as they wait for each
other. That is fastest on an idle machine. On a busy one they spend their turns waiting for a
thread that is not running, and a small network trains tens of times slower.

The library reads its settings once, perhaps before we are imported. But it also stops spinning
whenever it has more threads than there are cores. So while our threads have to queue for cores, we
keep a team of sleeping ones. The working threads stay the same, and so does every result.
"""

import ctypes
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread

_USER_SETTINGS = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT")
THREADS = Path("/proc/self/task")
_WATCHED_SECONDS, _QUIET_SECONDS = 0.1, 4.0
_MOST_QUEUED_SECONDS = 0.02
"""A thread that shares its core with one other queues for half of the time watched."""


@cache
def spin_only_on_free_cores() -> None:
    """Start the watch, once torch is loaded. A waiting policy that the user has set stands."""
    if any(name in os.environ for name in _USER_SETTINGS) or not THREADS.is_dir():
        return
    openmp = ctypes.CDLL(None)
    if hasattr(openmp, "GOMP_parallel"):
        team = openmp.omp_get_num_procs() + 1
        Thread(target=_watch, args=[openmp, team], name="watch of the cores", daemon=True).start()


def _watch(openmp: ctypes.CDLL, team: int) -> None:
    while True:
        if _cores_are_contested():
            leader = Thread(target=_lead_sleeping_team, args=[openmp, team], daemon=True)
            with suppress(RuntimeError):  # Python is shutting down.
                leader.start()
                leader.join()


def _lead_sleeping_team(openmp: ctypes.CDLL, size: int) -> None:
    """A team outlives its task, which here does nothing, and ends with the thread that leads it."""
    openmp.GOMP_parallel(openmp.omp_get_thread_num, None, size, 0)
    time.sleep(_QUIET_SECONDS)


def _cores_are_contested() -> bool:
    """Watch for a moment. Where the kernel does not tell, sleeping is the safer way to wait."""
    before = _queued_seconds()
    time.sleep(_WATCHED_SECONDS)
    queued = sum(now - before.get(thread, 0) for thread, now in _queued_seconds().items())
    return not before or queued > _MOST_QUEUED_SECONDS


def _queued_seconds() -> dict[str, float]:
    """How long each thread has been ready to run without a core to run on."""
    queued = {}
    for thread in THREADS.iterdir():
        with suppress(OSError):
            queued[thread.name] = int((thread / "schedstat").read_bytes().split()[1]) / 1e9
    return queued
