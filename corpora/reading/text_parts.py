"""A stream of text on disk, in parts that other processes can read one each."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

PART_BYTES = 32 << 20
_SAMPLED_STRETCHES, _STRETCH_BYTES = 256, 1 << 12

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


def distinct_chunks(path: Path) -> int:
    """A high guess at the number of distinct space-separated chunks in a file, from a sample."""
    size, sampled = path.stat().st_size, _SAMPLED_STRETCHES * _STRETCH_BYTES
    if size <= sampled:
        return len(set(path.read_bytes().split()))
    halves: tuple[set[bytes], set[bytes]] = set(), set()
    with path.open("rb") as stream:
        for number in range(_SAMPLED_STRETCHES):
            stream.seek(size * number // _SAMPLED_STRETCHES)
            halves[number % 2].update(stream.read(_STRETCH_BYTES).split()[1:-1])
    # Each doubling of the text is taken to bring as many times more as the last one did.
    in_both, in_one = len(halves[0] | halves[1]), max(sum(map(len, halves)) / 2, 1)
    return int(in_both * (in_both / in_one) ** math.log2(size / sampled))
