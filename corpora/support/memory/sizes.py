"""Amounts of memory, as users write them."""

import re

from corpora.support.errors import InputError

_PREFIXES = ("", "K", "M", "G", "T")
_SIZE = re.compile(r"\s*(\d{1,18}(?:\.\d+)?)\s*(?:([KMGT])I?)?B?\s*", re.IGNORECASE | re.ASCII)


def parse_size(text: str) -> int:
    """The bytes in a size such as `2G`, `1.5GB` or `500MiB`. K is 1024."""
    match = _SIZE.fullmatch(text)
    size = match and int(float(match[1]) * 1024 ** _PREFIXES.index((match[2] or "").upper()))
    if not size:
        raise InputError(f"{text!r:.60} is not a size; write one such as 500M or 2G")
    return size
