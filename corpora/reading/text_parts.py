"""A stream of text on disk, in parts that other processes can read one each."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

PART_BYTES = 32 << 20

Record = tuple[str, Any]
"""Some text, and what JSON can hold about it."""


def write_parts(records: Iterable[Record], folder: Path) -> None:
    """Fill numbered files, each with whole records."""
    records = iter(records)
    for number, first in zip(count(), records):
        with (folder / f"{number:09}.part").open("wb") as stream:
            for text, about in chain([first], records):
                data = text.encode(errors="surrogatepass")
                stream.write(json.dumps([len(data), about]).encode() + b"\n")
                stream.write(data)
                if stream.tell() >= PART_BYTES:
                    break


def parts_in(folder: Path) -> list[Path]:
    """The files of `write_parts`, in order."""
    return sorted(folder.glob("*.part"))


def read_part(path: Path) -> Iterator[Record]:
    """The records of one file."""
    with path.open("rb") as stream:
        for header in stream:
            size, about = json.loads(header)
            yield stream.read(size).decode(errors="surrogatepass"), about
