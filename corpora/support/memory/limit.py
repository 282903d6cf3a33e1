"""The memory that a run may take: what the user states, or else what the machine has."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.memory.sizes import parse_size

RUNTIME_BYTES = 250 << 20
"""What Python, NumPy and Numba take of a limit."""

_MOST_HEAPS_OPTION = -8
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
_stated: ContextVar[int | None] = ContextVar("memory", default=None)


class TooLittleMemoryError(InputError):
    """Work was refused before it began. What was done until then is still good."""

    needed_bytes = 0


@contextmanager
def limited_to(memory: int | str | None) -> Iterator[None]:
    """Hold the work of this thread to a size such as `2G`. With `None`, the limit stays."""
    size = parse_size(memory) if isinstance(memory, str) else memory
    if size is not None and size < 1:
        raise InputError(f"the memory limit is {size}; give a size such as 2G")
    if size:
        # glibc would keep a heap for each thread, and never give back the end of those.
        _call_glibc("mallopt", _MOST_HEAPS_OPTION, 1)
    token = _stated.set(size or _stated.get())
    try:
        yield
    finally:
        _stated.reset(token)


def stated_memory() -> int | None:
    """The limit that the user gave, to be handed on to another process."""
    return _stated.get()


def memory_limit() -> int:
    """The most that this process may hold, in bytes. It must never change a result."""
    return _stated.get() or available_memory()


def check_memory(needed: int, work: str, remedy: str = "") -> None:
    """Refuse `work` if its data, beside the program itself, does not fit the limit."""
    total, limit = needed + RUNTIME_BYTES, memory_limit()
    if total <= limit:
        return
    room, more = (
        ("the limit is", "raise --memory (`memory` in a recipe)")
        if _stated.get()
        else ("this machine has", "use a larger machine")
    )
    refusal = TooLittleMemoryError(
        f"{work} needs {(total >> 20) + 1}M of memory, and {room} {limit >> 20}M; "
        + ", or ".join(filter(None, [more, remedy]))
    )
    refusal.needed_bytes = total
    raise refusal


def available_memory() -> int:
    """What this process holds and the machine can still give, within the limits of its cgroup."""
    import psutil

    free = int(psutil.virtual_memory().available + psutil.Process().memory_info().rss)
    return min([free, *_cgroup_limits()])


def _cgroup_limits() -> Iterator[int]:
    """A container or a batch job may be limited by its own group or by any above it."""
    with suppress(OSError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
                own = Path(group.lstrip("/"))
                for folder in (own, *own.parents):
                    with suppress(OSError, ValueError):
                        yield int((_CGROUPS / controller / folder / name).read_text())


def give_back_memory() -> None:
    """Return freed memory to the system. glibc keeps it, where it still counts against a limit."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
