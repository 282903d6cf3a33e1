"""From ids back to text, on whole arrays."""

from array import array
from collections.abc import Iterable

import numpy as np

from corpora.tokens import Ids, lengths_of, offsets_of, run_positions

_SLICE_IDS = 1 << 16


class Joiner:
    """A growing list of strings without NUL, which joins many of them faster than `str.join`."""

    def __init__(self, strings: Iterable[str] = ()):
        # Strings are padded with NUL, so that they can be copied eight bytes at a time.
        self._padded, self._offsets = bytearray(), array("q", [0])
        self.extend(strings)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def extend(self, strings: Iterable[str]) -> None:
        """Give the next ids to these strings."""
        encoded = [string.encode() for string in strings]
        parts = (lengths_of(encoded) + 7) >> 3
        self._offsets.frombytes((offsets_of(parts)[1:] + self._offsets[-1]).tobytes())
        widths = (parts * 8).tolist()
        self._padded += b"".join(map(bytes.ljust, encoded, widths, [b"\0"] * len(encoded)))

    def join(self, ids: Ids) -> bytes:
        """The strings of these ids, end to end, in UTF-8."""
        parts = np.frombuffer(self._padded, np.uint64)
        offsets = np.frombuffer(self._offsets, np.int64)
        joined = []
        for first in range(0, len(ids), _SLICE_IDS):
            some = ids[first : first + _SLICE_IDS].astype(np.int64)
            starts = offsets[some]
            padded = parts[run_positions(starts, offsets[some + 1] - starts)]
            joined.append(padded.tobytes().translate(None, b"\0"))
        return b"".join(joined)
