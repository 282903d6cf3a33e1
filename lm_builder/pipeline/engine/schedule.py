"""Running steps in the order of their needs, so that one failure loses nothing else."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

from corpora.support.errors import InputError, describe
from corpora.support.progress import log, progress
from corpora.support.training.ranks import from_first_rank
from lm_builder.pipeline.engine.cache import is_cached, seconds_of
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.engine.workers import Workers


def run_steps(steps: Sequence[Step], workers: Workers) -> dict[str, str]:
    """Compute what is not cached. Gives the cause, by key, for each step that has no result."""
    waiting = [step for step in steps if not from_first_rank(is_cached(step))]
    unfinished = {step.key for step in waiting}
    running: dict[Future[None], Step] = {}
    failures: dict[str, str] = {}
    if len(waiting) < len(steps):
        log.info(f"{len(steps) - len(waiting)} of {len(steps)} steps are cached.")
    with progress("Steps", len(waiting)) as bar:
        while waiting or running:
            step = next((step for step in waiting if _is_ready(step, unfinished)), None)
            if step and (causes := [failures[s.key] for s in step.upstream() if s.key in failures]):
                waiting.remove(step)
                failures[step.key] = causes[0]
            elif step and workers.has_room(step, running.values()):
                waiting.remove(step)
                bar.advance(0, step.title)
                running[workers.start(step)] = step
                continue
            else:
                future = wait(running, return_when=FIRST_COMPLETED).done.pop()
                step = running.pop(future)
                if error := future.exception():
                    failures[step.key] = _cause(error)
                else:
                    log.info(f"{step.title}: {seconds_of(step):.1f} s")
            unfinished.remove(step.key)
            bar.advance()
    return failures


def _is_ready(step: Step, unfinished: set[str]) -> bool:
    return unfinished.isdisjoint(needed.key for needed in step.upstream())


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
