"""The processes that `torchrun` starts. A single process never imports torch here."""

import atexit
import os
from datetime import timedelta

# The other ranks wait while the first one works through steps that it runs alone.
_TIMEOUT = timedelta(days=7)


def rank() -> int:
    """The number of this process; 0 is the one that writes files."""
    return int(os.environ.get("RANK", "0")) if world_size() > 1 else 0


def local_rank() -> int:
    """The number of this process on its machine."""
    return int(os.environ.get("LOCAL_RANK", "0")) if world_size() > 1 else 0


def world_size() -> int:
    """The number of processes."""
    return int(os.environ.get("WORLD_SIZE", "1"))


def join_group() -> None:
    """Connect to the other processes, unless that is done."""
    import torch
    from torch import distributed

    if not distributed.is_initialized():
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        distributed.init_process_group(backend, timeout=_TIMEOUT)
        atexit.register(distributed.destroy_process_group)


def from_first_rank(value: float) -> float:
    """The value that rank 0 gives, on every rank. All ranks must call it, and all wait."""
    if world_size() == 1:
        return value
    import torch

    join_group()
    shared = torch.tensor(value if rank() == 0 else 0.0, dtype=torch.float64)
    torch.distributed.all_reduce(shared)
    return shared.item()


def barrier() -> None:
    """Wait until every process has come here."""
    from_first_rank(0.0)
