"""The `\\data\\` section that opens an ARPA file."""

import re
from pathlib import Path

from corpora.files import open_input

HEADER = re.compile(rb"(?:\A(?:\xef\xbb\xbf)?|\n)[ \t]*\\data\\\s*\n[ \t]*ngram\s+1\s*=")
_SNIFFED_BYTES = 1 << 16


def is_arpa(path: Path) -> bool:
    """Whether a file, plain or compressed, starts like an ARPA model."""
    with open_input(path) as stream:
        return HEADER.search(stream.read(_SNIFFED_BYTES)) is not None
