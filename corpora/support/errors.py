"""The one error that users are meant to see."""

import importlib
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType


class InputError(Exception):
    """Bad input, a bad setting or a missing resource. The message gives cause and remedy."""

    def __init__(self, message: str, path: object = None, line: int | None = None):
        if path is not None:
            place = name_of(path)
            message = f"{place}, line {line}: {message}" if line else f"{place}: {message}"
        super().__init__(message)


def name_of(path: object) -> str:
    """What messages call a file."""
    return "standard input" if str(path) == "-" else str(path)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        commands = " or ".join(_install_commands(extra))
        raise InputError(f"this needs the {module} package; run {commands}") from error


def _install_commands(extra: str) -> Iterator[str]:
    """lm-builder is not on PyPI, so its name is never given to pip."""
    import shlex
    from importlib.metadata import PackageNotFoundError, requires

    with suppress(PackageNotFoundError):
        lines = [line for line in requires("lm-builder") or () if f"extra == '{extra}'" in line]
        if lines:
            yield f"`pip install {shlex.join(line.partition(';')[0] for line in lines)}`"
    yield f"`pip install '.[{extra}]'` in a checkout of lm-builder"


def describe(error: InputError | OSError | MemoryError) -> str:
    """The message for an error that is the input's or the machine's, not the program's."""
    if isinstance(error, MemoryError):
        return "out of memory; set --memory (`memory` in a recipe), or use a lower order"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
