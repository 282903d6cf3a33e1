"""The decorator for compiled kernels. Importing this module loads Numba."""

import importlib
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from corpora.support.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: bool | str) -> Function:
    """Compile a function on first use, keep it on disk, and run it without the GIL."""
    if options.get("_nrt", True):  # A lean kernel is loaded without the module that probes.
        _skip_blas_probe()
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written.
        return cast(Function, numba.njit(nogil=True, **options)(function))


def vector_kernel(function: Function) -> Function:
    """A kernel that divides as NumPy does, with no check for 0, so that its loops vectorise."""
    return kernel(function, error_model="numpy")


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


@cache
def _skip_blas_probe() -> None:
    """Spare each command 0.2 s and 30M, which Numba spends on loading SciPy for `np.convolve`."""
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]
