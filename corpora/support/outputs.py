"""The one guard that keeps a command or a call from writing over what it reads."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM

_Identity = tuple[int, int] | Path
"""The device and inode of what exists, which all its names share; else its path without links."""


def check_outputs(
    outputs: Iterable[object], inputs: Iterable[object], *, beside_inputs: bool = False
) -> None:
    """Refuse, before any work, an output that is, lies inside or holds an input or another output.

    Anything but a path is passed over, such as an option left out or data given in memory.
    `beside_inputs` lets an output folder hold inputs. It is for callers that guard each file
    that they replace in the folder.
    """
    written = [_Place.of(path) for path in _paths(outputs) if _can_lose_data(path)]
    if not written:
        return
    read = [_Place.of(path) for given in _paths(inputs) for path in _with_links_below(given)]
    for number, output in enumerate(written):
        for role, others in (("input", read), ("output", written[number + 1 :])):
            for other in others:
                relation = output.relation_to(other)
                if relation and not (relation == "holds" and role == "input" and beside_inputs):
                    name = "standard input" if other.path == STANDARD_STREAM else other.path
                    raise InputError(
                        f"this {relation} an {role}, {name}; name another place to write",
                        output.path,
                    )


def check_output_file(output: object, inputs: Iterable[object]) -> None:
    """`check_outputs` for one output that must be a file."""
    check_outputs([output], inputs)
    for path in _paths([output]):
        if path != STANDARD_STREAM and path.is_dir():
            raise InputError("this is a folder; name a file to write", path)


@dataclass(frozen=True)
class _Place:
    path: Path
    identity: _Identity
    folders: frozenset[_Identity]
    """The folders above it: above its name, and above what that name links to."""

    @classmethod
    def of(cls, path: Path) -> "_Place":
        if path == STANDARD_STREAM:
            # The shell may have opened a file as standard input.
            with suppress(OSError, ValueError, AttributeError):
                status = os.fstat(sys.stdin.fileno())
                return cls(path, (status.st_dev, status.st_ino), frozenset())
        real = _real(path)
        named = real if path.name == ".." else _real(path.parent) / path.name
        return cls(
            path, _identity(real), frozenset(map(_identity, {*real.parents, *named.parents}))
        )

    def relation_to(self, other: "_Place") -> str | None:
        if self.identity == other.identity:
            return "is also"
        if other.identity in self.folders:
            return "lies inside"
        return "holds" if self.identity in other.folders else None


def _real(path: Path) -> Path:
    # Unlike Path.resolve, this does not raise on a loop of links.
    return Path(os.path.realpath(path))


def _identity(real: Path) -> _Identity:
    try:
        status = real.stat()
    except (OSError, ValueError):
        return real
    return (status.st_dev, status.st_ino) if status.st_ino else real


def _can_lose_data(output: Path) -> bool:
    """Standard output, pipes and devices such as /dev/null hold nothing."""
    try:
        mode = output.stat().st_mode
    except OSError:
        mode = stat.S_IFREG
    return output != STANDARD_STREAM and (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def _with_links_below(path: Path) -> Iterator[Path]:
    """An input, and the links in it, whose targets are read with it."""
    yield path
    for folder, folders, files in os.walk(path):
        yield from filter(Path.is_symlink, (Path(folder, name) for name in (*folders, *files)))


def _paths(values: Iterable[object]) -> list[Path]:
    return [Path(value) for value in values if isinstance(value, str | os.PathLike)]
