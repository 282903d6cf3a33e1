"""The `\\data\\` section that opens an ARPA file."""

import re
from pathlib import Path

from corpora.support.errors import InputError
from lm_builder.ngram.trie import MAX_NODES, MAX_ORDER

_OPENING = re.compile(rb"^[ \t]*\\data\\[ \t\r]*\n(?:\s|##.*)*+ngram\s+1\s*=\s*\d", re.MULTILINE)
_SIZE_LINE = re.compile(rb"\s*ngram\s+(\d{1,9})\s*=\s*(\d{1,18})\s*")


def header_start(data: bytes) -> int | None:
    """Where the header is in the first bytes of a file. Anything may stand before it."""
    found = _OPENING.search(data) if b"\\data\\" in data else None
    return found.start() if found else None


def format_header(sizes: list[int]) -> bytes:
    """The section that states the number of n-grams of each order."""
    lines = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
    return f"\\data\\\n{lines}".encode()


def parse_sizes(lines: bytes, sizes: list[int], path: Path, first_line: int) -> None:
    """Append the number on each `ngram N=number` line to `sizes`."""
    for number, line in enumerate(lines.split(b"\n"), first_line):
        if not line.strip():
            continue
        match = _SIZE_LINE.fullmatch(line)
        if not match or int(match[1]) != len(sizes) + 1:
            expected = f"`ngram {len(sizes) + 1}=COUNT`"
            raise damaged(f"expected {expected} or the first section", path, number)
        sizes.append(int(match[2]))
        if len(sizes) > MAX_ORDER or sum(sizes) > MAX_NODES:
            raise InputError(
                f"the limits are order {MAX_ORDER} and {MAX_NODES:,} n-grams; use a smaller model",
                path,
                number,
            )


def damaged(cause: str, path: Path, line: int | None = None) -> InputError:
    """The error for a file that breaks the format."""
    return InputError(f"{cause}; the ARPA file is damaged, so copy or build it again", path, line)
