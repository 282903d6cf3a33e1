"""The one guard that keeps a command or a call from writing over what it reads."""

from collections.abc import Iterable
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM


def check_outputs(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse, before any work, an output that is or lies inside an input or another output.

    Anything but a path is passed over, such as an option left out or data given in memory.
    """
    written, read = _paths(outputs), _paths(inputs)
    for place, output in enumerate(written):
        for role, others in (("input", read), ("output", written[:place] + written[place + 1 :])):
            for other in others:
                if output.resolve().is_relative_to(other.resolve()):
                    relation = "is also" if output.resolve() == other.resolve() else "lies inside"
                    raise InputError(
                        f"this {relation} an {role}, {other}; name another place to write", output
                    )


def _paths(values: Iterable[object]) -> list[Path]:
    paths = (Path(value) for value in values if isinstance(value, Path | str))
    return [path for path in paths if path != STANDARD_STREAM]
