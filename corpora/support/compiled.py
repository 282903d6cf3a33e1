"""The decorator for compiled kernels. Importing this module loads Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from corpora.support.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: bool) -> Function:
    """Compile a function on first use, keep it on disk, and run it without the GIL."""
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written.
        return cast(Function, numba.njit(nogil=True, **options)(function))


def inline_kernel(function: Function) -> Function:
    """A small helper that is compiled into each kernel that calls it."""
    return cast(Function, numba.njit(nogil=True, inline="always")(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            log.info("Compiling for this machine; later runs start faster.")

    def on_end(self, _: Any) -> None:
        """Nothing more to say."""


event.register("numba:compile", _CompileNotice())
