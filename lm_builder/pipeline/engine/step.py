"""A step of a run: a function from settings and upstream folders to one folder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

from corpora.support.cores.shards import Sharded
from corpora.support.errors import InputError
from corpora.support.settings import named_files
from lm_builder.pipeline.engine.fingerprint import fingerprint

_SMALL_STEP_BYTES = 100 << 20


@dataclass(frozen=True, eq=False)
class Step(ABC):
    """Steps are small and can be sent to another process; their data stays in the cache."""

    cache: Path
    label: str
    kind: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when the same inputs give another folder."""
    shards_hold_text: ClassVar[bool] = False
    """If so, they go when the input proves bad: the mended input will have another key."""

    @abstractmethod
    def inputs(self) -> Any:
        """Everything besides upstream steps on which the result depends."""

    @abstractmethod
    def compute(self, folder: Path) -> None:
        """Fill an empty folder."""

    def upstream(self) -> Sequence["Step"]:
        """The steps whose folders this one reads."""
        return ()

    def check_early(self) -> None:  # noqa: B027
        """Refuse what will not fit memory, when only the corpus has been read."""

    def shards(self) -> Sharded[Any]:
        """Parts of the work, below `checkpoints`, that any worker may do before `compute`.

        The scheduler runs this once the upstream steps are done, so it must be light. `compute`
        gets what the shards made by calling `finish` on the same work.
        """
        yield from ()

    def checked_shards(self) -> Sharded[None]:
        """`shards`, of which none outlives a change in the files that the first round reads."""
        for number, shards in enumerate(self.shards()):
            stamps = {} if number else self._stamps
            yield [replace(one, fill=partial(_fill_unchanged, one.fill, stamps)) for one in shards]

    def expected_bytes(self) -> int:
        """The most memory that the data of `compute` takes, asked once the shards are done."""
        return _SMALL_STEP_BYTES

    @property
    def on_every_rank(self) -> bool:
        """Whether every process of a `torchrun` must call `compute`."""
        return False

    @property
    def title(self) -> str:
        """What messages call the step."""
        return f"{self.kind} {self.label}".strip()

    def current_key(self) -> str:
        """The hash of all inputs as they are now."""
        return fingerprint([self.version, self.inputs(), [step.key for step in self.upstream()]])

    @cached_property
    def key(self) -> str:
        """The hash of all inputs as they were when the run was planned."""
        _ = self._stamps  # They are taken first, so that they vouch for what is hashed.
        return f"{self.kind}-{self.current_key()}"

    @cached_property
    def _stamps(self) -> dict[Path, tuple[int, int]]:
        return {path: _stamp(path) for path in named_files(self.inputs()) if path.is_file()}

    @property
    def folder(self) -> Path:
        """Where the result is. It exists only once it is whole."""
        return self.cache / self.key

    @property
    def checkpoints(self) -> Path:
        """A folder that outlives a killed run, until the step is done."""
        return self.cache / f"{self.key}.checkpoints"


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _fill_unchanged(
    fill: Callable[[Path], None], stamps: Mapping[Path, tuple[int, int]], folder: Path
) -> None:
    fill(folder)
    for path, stamp in stamps.items():
        if _stamp(path) != stamp:
            raise InputError("this input file changed during the run; run again", path)
