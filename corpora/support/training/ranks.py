"""The processes that `torchrun` starts. A single process never imports torch here."""

import atexit
import gc
import os
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup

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


@cache
def process_group() -> "ProcessGroup":
    """The connection to the other processes, made on the first call and closed on exit.

    A group that is still alive when Python shuts down aborts the process, if one of its threads
    is just then releasing a tensor. torch's default group cannot be freed, since some of torch's
    modules keep it as a default argument. So all our messages go through a group of our own.
    """
    import torch
    from torch import distributed

    if not distributed.is_initialized():
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        distributed.init_process_group(backend, timeout=_TIMEOUT)
        atexit.register(distributed.destroy_process_group)
    atexit.register(_leave_group)
    return cast("ProcessGroup", distributed.new_group(timeout=_TIMEOUT))


def _leave_group() -> None:
    """Drop every reference to the group. The last one waits for its threads to end."""
    from torch import distributed

    gc.collect()  # A finished DistributedDataParallel may still hold it.
    if distributed.is_initialized():
        distributed.destroy_process_group(process_group())
    process_group.cache_clear()


def from_first_rank(value: float) -> float:
    """The value that rank 0 gives, on every rank. All ranks must call it, and all wait."""
    if world_size() == 1:
        return value
    import torch

    shared = torch.tensor(value if rank() == 0 else 0.0, dtype=torch.float64)
    torch.distributed.all_reduce(shared, group=process_group())
    return shared.item()


def barrier() -> None:
    """Wait until every process has come here."""
    from_first_rank(0.0)
