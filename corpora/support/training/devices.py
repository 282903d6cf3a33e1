"""Where a network runs, in what precision, and with which random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import nn

from corpora.support.cores.threads import thread_count
from corpora.support.errors import InputError
from corpora.support.training.ranks import local_rank
from corpora.support.training.settings import Device
from corpora.support.training.spinning import spin_only_on_free_cores


def choose_device(name: Device = "auto") -> torch.device:
    """The device of this process. Also gives torch its share of the cores."""
    torch.set_num_threads(thread_count())
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        spin_only_on_free_cores()
        return torch.device("cpu")
    if local_rank() >= torch.cuda.device_count():
        raise InputError(
            f"torch finds {torch.cuda.device_count()} CUDA GPUs and each process needs its own; "
            "set `device: cpu`, or start one process for each GPU with a CUDA build of torch"
        )
    torch.cuda.set_device(local_rank())
    return torch.device("cuda", local_rank())


def device_of(model: nn.Module) -> torch.device:
    """Where the weights of a model are."""
    return next(model.parameters()).device


def training_precision(device: torch.device, cpu_bfloat16: bool) -> torch.autocast:
    """bfloat16 where the hardware has it, and on a CPU only if asked for; float32 elsewhere."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = cpu_bfloat16 and cpu_has_bfloat16()
    # A replayed CUDA graph must round the weights itself, as they change.
    return torch.autocast(device.type, torch.bfloat16, native, cache_enabled=device.type == "cpu")


@cache
def cpu_has_bfloat16() -> bool:
    """Whether this CPU has instructions for it."""
    return bool(get_host_cpu_features().get("avx512bf16"))


def torch_seed(*numbers: int) -> int:
    """One well-mixed seed from several numbers of any size."""
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])


@contextmanager
def seeded(*numbers: int) -> Iterator[None]:
    """Draw torch's random numbers from a seed, and leave the caller's as they were."""
    with torch.random.fork_rng(
        [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    ):
        seed = torch_seed(*numbers)
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed(seed)
        yield
