"""Text that a Python caller gives in place of a file."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.support.paths import expand_paths

PathOrLines = str | os.PathLike[str] | Iterable[Any]
"""What the Python API takes for a text file: its path, or its lines."""


@dataclass(frozen=True, eq=False)
class LinesInMemory:
    """Stands for a file in every reader of lines. An iterator can be read only once."""

    items: Iterable[Any]
    name: str
    """What messages call it."""

    def __str__(self) -> str:
        return self.name

    def __iter__(self) -> Iterator[str]:
        """One line for each item: a string, a list of tokens, or a record as a line of JSON."""
        for number, item in enumerate(self.items, 1):
            if isinstance(item, Mapping):
                item = json.dumps(dict(item), default=str)
            elif isinstance(item, Iterable) and not isinstance(item, str):
                tokens = list(item)
                if tokens == [token for token in tokens if isinstance(token, str)]:
                    item = " ".join(tokens)
            if not isinstance(item, str):
                raise InputError(
                    f"expected a string or a list of strings, not {item!r:.60}", self.name, number
                )
            line = item.removeprefix("\ufeff").rstrip("\r\n")
            yield line.replace("\n", " ").replace("\r", " ")


Source = Path | LinesInMemory


def as_source(given: PathOrLines, name: str = "text") -> Source:
    """A string or a path names a file. Anything else holds lines; of a dict, the values do."""
    if isinstance(given, LinesInMemory):
        return given
    if isinstance(given, str) and "\n" in given:
        raise InputError("a string names a file; give text in memory as a list of lines", name)
    if isinstance(given, str | os.PathLike):
        return Path(given)
    # Going through a data frame would give the names of its columns.
    if isinstance(given, bytes) or not isinstance(given, Iterable) or hasattr(given, "columns"):
        kind = type(given).__name__
        raise InputError(f"expected a file name or a list of lines, not {kind}", name)
    return LinesInMemory(given.values() if isinstance(given, Mapping) else given, name)


def expand_source(source: Source) -> list[Source]:
    """The files of a folder or a glob. Lines in memory stand for themselves."""
    return [*expand_paths([source])] if isinstance(source, Path) else [source]
