"""Kernels for inner loops that hand many arrays from one small function to the next."""

from contextlib import suppress
from functools import cache
from typing import Any

import numba

from corpora.support.kernels.compiled import Function, kernel

_LEAN_OPTIONS = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}


def lean_kernel(function: Function, **options: str) -> Function:
    """A kernel that allocates nothing, so it counts no references: three times as fast here."""
    compiled = kernel(function, **_known_options(), **options)
    stored: Any = getattr(compiled, "_cache", None)
    if "_nrt" in _known_options():
        # Before it loads a kernel, Numba imports all that it could compile with, which takes
        # a tenth of a second or more. A lean kernel needs none of it.
        with suppress(AttributeError):
            stored.load_overload = stored._guard_against_spurious_io_errors()(stored._load_overload)
    return compiled


def lean_vector_kernel(function: Function) -> Function:
    """A lean kernel that divides as a `vector_kernel` does."""
    return lean_kernel(function, error_model="numpy")


@cache
def _known_options() -> dict[str, bool]:
    """Numba does not promise these options. Without them a kernel is slower, but still right."""
    target = getattr(numba.njit(lambda: None), "targetdescr", None)
    known = dir(getattr(target, "options", None))
    return {name: value for name, value in _LEAN_OPTIONS.items() if name in known}
