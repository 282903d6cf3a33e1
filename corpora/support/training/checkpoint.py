"""All that a training run needs to go on after it was killed, in one safetensors file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from corpora.support.progress import log
from corpora.support.training.ranks import rank
from corpora.support.training.weights import read_tensors, write_tensors


class Checkpoint:
    """Saves and restores live tensors in place. Without a folder it does nothing."""

    def __init__(self, folder: Path | None, identity: bytes, tensors: Mapping[str, Tensor]):
        # The name tells runs apart, so one never resumes from the state of another.
        name = f"checkpoint-{hashlib.sha256(identity).hexdigest()[:16]}.safetensors"
        self._path = None if folder is None else folder / name
        self._tensors = tensors

    def save(self, updates: int) -> None:
        """Store the state after this many updates."""
        if self._path is not None and rank() == 0:
            write_tensors(self._path, {**self._tensors, "updates": torch.tensor(updates)})

    def restore(self) -> int:
        """Put the stored state back, and return its number of updates; 0 if there is none."""
        if self._path is None or not self._path.exists():
            return 0
        stored = read_tensors(self._path)
        for name, tensor in self._tensors.items():
            tensor.copy_(stored[name])
        updates = int(stored["updates"])
        log.info("Resuming training after update %d.", updates)
        return updates
