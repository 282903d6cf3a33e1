"""Where steps run: in this process, in several, under torchrun, or on a Dask cluster."""

import logging
import multiprocessing
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corpora.support.cores.interrupts import ignore_interrupts, interrupts_held
from corpora.support.cores.shards import Shard
from corpora.support.cores.threads import THREADS_VARIABLE, thread_count
from corpora.support.errors import InputError, import_extra
from corpora.support.memory.limit import RUNTIME_BYTES, limited_to, memory_limit, stated_memory
from corpora.support.progress import log, show_messages
from corpora.support.training.ranks import from_first_rank, rank, world_size
from lm_builder.pipeline.engine.cache import ensure_cached
from lm_builder.pipeline.engine.fingerprint import fingerprint
from lm_builder.pipeline.engine.step import Step

_CONNECT_SECONDS = 10
_ANY_MEMORY = 1 << 60
_RUNTIMES_A_JOB = 2
"""A process must have at least as much memory for its work as for itself."""
# Steps seed global generators, so two must never share a process.
_one_step_at_a_time = threading.Lock()


class Task(NamedTuple):
    """What a worker is given: a step, or one of its shards."""

    step: Step
    work: Callable[[], None]
    expected_bytes: int

    @classmethod
    def of_step(cls, step: Step, expected_bytes: int) -> "Task":
        """The step, with any of its shards that are not done."""
        return cls(step, partial(ensure_cached, step), expected_bytes)

    @classmethod
    def of_shard(cls, step: Step, shard: Shard) -> "Task":
        """One shard."""
        return cls(step, shard.do, shard.expected_bytes)


class Workers(ABC):
    """Runs tasks."""

    shares_shards = True
    """Whether the shards of a step are tasks of their own."""

    @abstractmethod
    def has_room(self, task: Task, running: Collection[Task]) -> bool:
        """Whether a task may start now."""

    @abstractmethod
    def start(self, task: Task, running: Collection[Task], alone: bool) -> Future[None]:
        """Start a task. It is `alone` if no other can start before it ends."""

    def close(self) -> None:  # noqa: B027
        """Stop all work."""


@contextmanager
def open_workers(jobs: int, scheduler: str | None, memory: int | None) -> Iterator[Workers]:
    """The workers that `--jobs` and `--scheduler` ask for, with the limit set for the block."""
    # This machine's memory says nothing of a cluster's, whose workers check their own.
    planned = memory or (_ANY_MEMORY if scheduler else None)
    with limited_to(planned), closing(_choose_workers(jobs, scheduler, memory)) as workers:
        yield workers


def _choose_workers(jobs: int, scheduler: str | None, memory: int | None) -> Workers:
    if (jobs > 1) + (scheduler is not None) + (world_size() > 1) > 1:
        raise InputError("--jobs, --scheduler and torchrun each share out the work; use one")
    if scheduler:
        return DaskWorkers(scheduler, memory)
    jobs = min(jobs, thread_count(), memory_limit() // (_RUNTIMES_A_JOB * RUNTIME_BYTES))
    return ProcessWorkers(jobs) if jobs > 1 else ThisProcess()


class ThisProcess(Workers):
    """One step at a time, with every core. Under torchrun, the other ranks help or wait."""

    shares_shards = False

    def has_room(self, task: Task, running: Collection[Task]) -> bool:
        return not running

    def start(self, task: Task, running: Collection[Task], alone: bool) -> Future[None]:
        failure: Exception | None = None
        try:
            if rank() == 0:
                task.work()
            elif task.step.on_every_rank:
                task.step.compute(task.step.folder)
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
    """Tasks side by side, each with its share of the cores, as far as memory allows."""

    def __init__(self, jobs: int):
        self._jobs = jobs
        self._memory = memory_limit()
        # A pool for each job: a process that the system kills then fails only its own step.
        self._pools: dict[ProcessPoolExecutor, Future[None]] = {}
        self._other_children = multiprocessing.active_children()

    def has_room(self, task: Task, running: Collection[Task]) -> bool:
        return not running or len(running) < min(self._jobs, self._processes_for([task, *running]))

    def start(self, task: Task, running: Collection[Task], alone: bool) -> Future[None]:
        processes = self._processes_for([task, *running])
        for pool, last in list(self._pools.items()):
            if last.done() and (last.exception() or len(self._pools) > processes):
                pool.shutdown()
                del self._pools[pool]
        if processes < 1:
            return ThisProcess().start(task, running, alone)
        idle = (pool for pool, last in self._pools.items() if last.done() and not last.exception())
        pool = next(idle, None) or ProcessPoolExecutor(
            1,
            multiprocessing.get_context("spawn"),
            _start_worker,
            (log.isEnabledFor(logging.INFO),),
        )
        threads = thread_count() // (1 if alone else self._jobs)
        with interrupts_held():
            self._pools[pool] = pool.submit(_do, task.work, threads, stated_memory())
        return self._pools[pool]

    def _processes_for(self, tasks: Collection[Task]) -> int:
        """How many processes fit beside this one and the data of some tasks."""
        return (self._memory - sum(task.expected_bytes for task in tasks)) // RUNTIME_BYTES - 1

    def close(self) -> None:
        if not all(last.done() for last in self._pools.values()):
            for child in set(multiprocessing.active_children()) - set(self._other_children):
                child.kill()
        for pool in self._pools:
            pool.shutdown()


class DaskWorkers(Workers):
    """Tasks on a Dask cluster that shares our folders. Dask reruns a lost worker's task."""

    def __init__(self, address: str, memory: int | None):
        self._memory = memory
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

    def has_room(self, task: Task, running: Collection[Task]) -> bool:
        return True

    def start(self, task: Task, running: Collection[Task], alone: bool) -> Future[None]:
        task.step.cache.mkdir(parents=True, exist_ok=True)
        libraries = fingerprint(None)
        future: Future[None] = self._executor.submit(
            _do_on_dask, task.work, task.step.cache, self._memory, libraries
        )
        return future

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


def _start_worker(messages: bool) -> None:
    ignore_interrupts()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if messages:
        show_messages(bars=False)


def _exit_with_parent() -> None:
    """A worker that outlived a killed run would keep the lock of its step."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(work: Callable[[], None], threads: int, memory: int | None) -> None:
    with _one_step_at_a_time, limited_to(memory):
        os.environ[THREADS_VARIABLE] = str(threads)
        work()


def _do_on_dask(work: Callable[[], None], cache: Path, memory: int | None, libraries: str) -> None:
    if not cache.is_dir():
        raise InputError("a worker cannot see this folder; use one that all machines share", cache)
    if fingerprint(None) != libraries:
        raise InputError("a worker has other versions of lm-builder or its libraries; align them")
    worker = import_extra("distributed", "cluster").get_worker()
    _do(work, worker.state.nthreads, memory or worker.memory_manager.memory_limit)
