"""A step of a run: a function from settings and upstream folders to one folder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from lm_builder.pipeline.engine.fingerprint import fingerprint

_PROCESS_BYTES = 400 << 20


@dataclass(frozen=True, eq=False)
class Step(ABC):
    """Steps are small and can be sent to another process; their data stays in the cache."""

    cache: Path
    label: str
    kind: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when the same inputs give another folder."""

    @abstractmethod
    def inputs(self) -> Any:
        """Everything besides upstream steps on which the result depends."""

    @abstractmethod
    def compute(self, folder: Path) -> None:
        """Fill an empty folder."""

    def upstream(self) -> Sequence["Step"]:
        """The steps whose folders this one reads."""
        return ()

    def expected_bytes(self) -> int:
        """A guess at the peak memory, asked once the upstream steps are done."""
        return _PROCESS_BYTES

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
        return f"{self.kind}-{self.current_key()}"

    @property
    def folder(self) -> Path:
        """Where the result is. It exists only once it is whole."""
        return self.cache / self.key

    @property
    def checkpoints(self) -> Path:
        """A folder that outlives a killed run, until the step is done."""
        return self.cache / f"{self.key}.checkpoints"
