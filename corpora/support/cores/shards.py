"""Long work in parts that any process may do, and that a killed run does not do again."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from corpora.support.cores.parallel import ordered_map
from corpora.support.cores.threads import thread_count
from corpora.support.files import claimed, read_json, unfinished, write_json
from corpora.support.memory.limit import RUNTIME_BYTES, give_back_memory, memory_limit

Result = TypeVar("Result")

_TIMING_FILE = "seconds.json"


@dataclass(frozen=True)
class Shard:
    """One part. How work is parted follows from its input alone, never from the workers."""

    folder: Path
    """Where the result is. It exists only once it is whole."""
    fill: Callable[[Path], None]
    """Fills an empty folder. It is pickled, so it should name its data and not hold it."""
    expected_bytes: int = 0
    """The most memory that its data takes."""
    uses_one_core: bool = False
    """Whether a process that does several such shards should do them in threads."""

    @property
    def is_done(self) -> bool:
        """Whether the result is there."""
        return self.folder.is_dir()

    def do(self) -> None:
        """Fill the folder, unless that is done. A second process waits for the first."""
        if self.is_done:
            return
        with claimed(Path(f"{self.folder}.partial"), Path(f"{self.folder}.lock")) as partial:
            if self.is_done:
                return
            started = time.perf_counter()
            self.fill(partial)
            write_json(partial / _TIMING_FILE, time.perf_counter() - started)
            partial.rename(self.folder)
        give_back_memory()


Sharded = Generator[Sequence[Shard], None, Result]
"""Work that yields rounds of shards, and returns its result once they are all done.

It may be run again, and in another process, so it does nothing slow between its rounds.
"""


def finish(work: Sharded[Result]) -> Result:
    """Do in this process the shards that are still to do."""
    while True:
        try:
            shards = next(work)
        except StopIteration as end:
            result: Result = end.value
            return result
        waiting = [shard for shard in shards if not shard.is_done]
        if len(waiting) > 1 and all(shard.uses_one_core for shard in waiting):
            largest = max(shard.expected_bytes for shard in waiting)
            threads = min(thread_count(), (memory_limit() - RUNTIME_BYTES) // max(largest, 1))
            deque(ordered_map(Shard.do, waiting, max(threads, 1)), 0)
        else:
            deque(map(Shard.do, waiting), 0)


def seconds_spent(folder: Path) -> float:
    """How long the shards below a folder took together."""
    return float(sum(read_json(path) for path in folder.rglob(_TIMING_FILE)))


@contextmanager
def shard_folder(lasting: Path | None = None) -> Iterator[Path]:
    """A folder that outlives a killed run, if there is one; or else a temporary folder."""
    if lasting:
        yield lasting
        return
    with unfinished(Path(mkdtemp(prefix="lm-builder-"))) as folder:
        yield folder
