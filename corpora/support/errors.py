"""The one error that users are meant to see."""

import importlib
from pathlib import Path
from types import ModuleType


class InputError(Exception):
    """Bad input, a bad setting or a missing resource. The message gives cause and remedy."""

    def __init__(self, message: str, path: Path | str | None = None, line: int | None = None):
        if path is not None:
            place = name_of(path)
            message = f"{place}, line {line}: {message}" if line else f"{place}: {message}"
        super().__init__(message)


def name_of(path: Path | str) -> str:
    """What messages call a file."""
    return "standard input" if str(path) == "-" else str(path)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs the {module} package: pip install 'lm-builder[{extra}]'"
        ) from error


def describe(error: InputError | OSError | MemoryError) -> str:
    """The message for an error that is the input's or the machine's, not the program's."""
    if isinstance(error, MemoryError):
        return "out of memory; set --memory (`memory` in a recipe), or use a lower order"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
