"""Where steps run: in this process, in several, under torchrun, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path

from corpora.support.errors import InputError, import_extra
from corpora.support.progress import log, show_messages
from corpora.support.threads import THREADS_VARIABLE, thread_count
from corpora.support.training.ranks import from_first_rank, rank, world_size
from lm_builder.pipeline.engine.cache import ensure_cached
from lm_builder.pipeline.engine.step import Step

_CONNECT_SECONDS = 10
# Steps seed global generators, so two must never share a process.
_one_step_at_a_time = threading.Lock()


class Workers(ABC):
    """Runs steps."""

    @abstractmethod
    def has_room(self, step: Step, running: Collection[Step]) -> bool:
        """Whether a step may start now."""

    @abstractmethod
    def start(self, step: Step) -> Future[None]:
        """Start a step."""

    def close(self) -> None:  # noqa: B027
        """Stop all work."""


def choose_workers(jobs: int, scheduler: str | None) -> Workers:
    """The workers that `--jobs` and `--scheduler` ask for."""
    if (jobs > 1) + (scheduler is not None) + (world_size() > 1) > 1:
        raise InputError("--jobs, --scheduler and torchrun each share out the work; use one")
    if scheduler:
        return DaskWorkers(scheduler)
    jobs = min(jobs, thread_count())
    return ProcessWorkers(jobs) if jobs > 1 else ThisProcess()


class ThisProcess(Workers):
    """One step at a time, with every core. Under torchrun, the other ranks help or wait."""

    def has_room(self, step: Step, running: Collection[Step]) -> bool:
        return not running

    def start(self, step: Step) -> Future[None]:
        failure: Exception | None = None
        try:
            if rank() == 0:
                ensure_cached(step)
            elif step.on_every_rank:
                step.compute(step.folder)
        except Exception as error:
            if rank():
                raise  # The first rank would wait for this one for ever.
            failure = error
        future: Future[None] = Future()
        if from_first_rank(failure is None):
            future.set_result(None)
        else:
            future.set_exception(failure or InputError("failed on the first rank"))
        return future


class ProcessWorkers(Workers):
    """Steps side by side, each with its share of the cores, as far as memory allows."""

    def __init__(self, jobs: int):
        self._jobs = jobs
        self._memory = available_memory()
        # A pool for each job: a process that the system kills then fails only its own step.
        self._pools: dict[ProcessPoolExecutor, Future[None]] = {}
        self._other_children = multiprocessing.active_children()

    def has_room(self, step: Step, running: Collection[Step]) -> bool:
        needed = sum(other.expected_bytes() for other in (step, *running))
        return not running or (len(running) < self._jobs and needed <= self._memory)

    def start(self, step: Step) -> Future[None]:
        idle = (pool for pool, last in self._pools.items() if last.done() and not last.exception())
        pool = next(idle, None) or ProcessPoolExecutor(
            1,
            multiprocessing.get_context("spawn"),
            _start_worker,
            (log.isEnabledFor(logging.INFO),),
        )
        self._pools[pool] = pool.submit(_compute, step, thread_count() // self._jobs)
        return self._pools[pool]

    def close(self) -> None:
        if not all(last.done() for last in self._pools.values()):
            for child in set(multiprocessing.active_children()) - set(self._other_children):
                child.kill()
        for pool in self._pools:
            pool.shutdown()


class DaskWorkers(Workers):
    """Steps on a Dask cluster that shares our folders. Dask reruns a lost worker's step."""

    def __init__(self, address: str):
        distributed = import_extra("distributed", "cluster")
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
            ) from error
        self._executor = self._client.get_executor(pure=False)

    def has_room(self, step: Step, running: Collection[Step]) -> bool:
        return True

    def start(self, step: Step) -> Future[None]:
        step.cache.mkdir(parents=True, exist_ok=True)
        future: Future[None] = self._executor.submit(_compute_on_dask, step)
        return future

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


def available_memory() -> int:
    """The bytes that the machine, or the container that we run in, can still give."""
    import psutil

    limit = Path("/sys/fs/cgroup/memory.max")
    stated = limit.read_text().strip() if limit.exists() else ""
    available = int(psutil.virtual_memory().available)
    return min(available, int(stated)) if stated.isdecimal() else available


def _start_worker(messages: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops its workers.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if messages:
        show_messages(bars=False)


def _exit_with_parent() -> None:
    """A worker that outlived a killed run would keep the lock of its step."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _compute(step: Step, threads: int) -> None:
    with _one_step_at_a_time:
        os.environ[THREADS_VARIABLE] = str(threads)
        ensure_cached(step)


def _compute_on_dask(step: Step) -> None:
    if not step.cache.is_dir():
        raise InputError(
            "a worker cannot see this folder; use one that all machines share", step.cache
        )
    _compute(step, import_extra("distributed", "cluster").get_worker().state.nthreads)
