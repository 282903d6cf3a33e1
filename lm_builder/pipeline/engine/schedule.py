"""Running steps in the order of their needs, so that one failure loses nothing else."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice

from corpora.support.errors import InputError, describe
from corpora.support.files import remove
from corpora.support.memory.limit import TooLittleMemoryError
from corpora.support.progress import log, progress
from corpora.support.training.ranks import from_first_rank, rank
from lm_builder.pipeline.engine.cache import is_cached, seconds_of
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.engine.workers import Task, Workers


def refusals(steps: Sequence[Step]) -> dict[str, str]:
    """The cause, by key, for each step that is known not to fit memory before any other has run.

    That is the largest need among the step and those before it, so that one rise is enough.
    """
    refused = {}
    for step in steps:
        largest = max(_early_refusals(step), key=lambda error: error.needed_bytes, default=None)
        if from_first_rank(largest is not None):
            refused[step.key] = str(largest)
    return refused


def _early_refusals(step: Step) -> Iterator[TooLittleMemoryError]:
    if is_cached(step):
        return
    for needed in step.upstream():
        yield from _early_refusals(needed)
    try:
        step.check_early()
    except TooLittleMemoryError as error:
        yield error


def run_steps(steps: Sequence[Step], workers: Workers) -> dict[str, str]:
    """Compute what is not cached. Gives the cause, by key, for each step that has no result."""
    jobs = {
        step.key: _Job(step, workers.shares_shards)
        for step in steps
        if not from_first_rank(is_cached(step))
    }
    running: dict[Future[None], tuple[_Job, Task]] = {}
    failures: dict[str, str] = {}
    if len(jobs) < len(steps):
        log.info(f"{len(steps) - len(jobs)} of {len(steps)} steps are cached.")
    with progress("Steps", len(jobs)) as bar:
        while jobs:
            ready = list(islice(_ready(jobs, failures), 2))
            others = [task for _, task in running.values()]
            if over := next((job for job in jobs.values() if job.is_over), None):
                step = jobs.pop(over.step.key).step
                # Another run may have finished the step, and cleared its shards from under ours.
                if over.cause and not from_first_rank(is_cached(step)):
                    failures[step.key] = over.cause
                    if over.has_bad_input and step.shards_hold_text and rank() == 0:
                        remove(step.checkpoints)
                else:
                    log.info(f"{step.title}: {seconds_of(step):.1f} s")
                bar.advance()
            elif ready and workers.has_room(ready[0][1], others):
                job, task = ready[0]
                bar.advance(0, job.begin())
                alone = not others and len(ready) == 1
                running[workers.start(task, others, alone)] = job, task
            else:
                future = wait(running, return_when=FIRST_COMPLETED).done.pop()
                running.pop(future)[0].end(future.exception())
    return failures


class _Job:
    """A step on its way: rounds of shards, and then the step itself."""

    def __init__(self, step: Step, shares_shards: bool):
        self.step = step
        self.cause: str | None = None
        self.has_bad_input = False
        self._rounds = self._all_rounds(shares_shards)
        self._waiting: deque[Task] = deque()
        self._running = self._round_size = 0
        self._has_more_rounds = True

    @property
    def is_over(self) -> bool:
        return not self._running and bool(self.cause or not self._has_more_rounds)

    def waiting(self) -> Sequence[Task]:
        """The tasks that may start now."""
        try:
            while not (self._waiting or self._running or self.is_over):
                tasks = next(self._rounds, None)
                self._has_more_rounds = tasks is not None
                self._waiting.extend(tasks or ())
                self._round_size = len(self._waiting)
        except Exception as error:
            self._fail(error)
        return () if self.cause else self._waiting

    def begin(self) -> str:
        """Take the first waiting task as started, and name it."""
        self._waiting.popleft()
        self._running += 1
        place = f", shard {self._round_size - len(self._waiting)} of {self._round_size}"
        return self.step.title + place * (self._round_size > 1)

    def end(self, error: BaseException | None) -> None:
        self._running -= 1
        if error and not self.cause:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self.cause, self.has_bad_input = _cause(error), type(error) is InputError

    def _all_rounds(self, shares_shards: bool) -> Iterator[list[Task]]:
        if not shares_shards:
            yield [Task.of_step(self.step, 0)]
            return
        for shards in self.step.checked_shards():
            yield [Task.of_shard(self.step, shard) for shard in shards if not shard.is_done]
        yield [Task.of_step(self.step, self.step.expected_bytes())]


def _ready(jobs: dict[str, _Job], failures: dict[str, str]) -> Iterator[tuple[_Job, Task]]:
    for job in jobs.values():
        needed = [step.key for step in job.step.upstream()]
        if jobs.keys().isdisjoint(needed):
            job.cause = next((failures[key] for key in needed if key in failures), job.cause)
            yield from ((job, task) for task in job.waiting())


def _cause(error: BaseException) -> str:
    if isinstance(error, InputError | OSError | MemoryError):
        return describe(error)
    if isinstance(error, BrokenExecutor):
        return (
            "its process was killed, perhaps for lack of memory; lower --jobs or set `memory`. "
            'A Python script that uses several jobs needs `if __name__ == "__main__":`'
        )
    log.debug("A step failed.", exc_info=error)
    return f"{type(error).__name__}: {error}"
