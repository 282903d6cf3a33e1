"""Numbering the tokens of a text on whole arrays, with no Python object for each token.

This needs NumPy alone, so that commands on raw text start without Numba. The readers of n-gram
files load Numba anyway, and have a compiled table that is faster and that threads can share.
"""

import secrets

import numpy as np
from numpy.typing import NDArray

from corpora.tokens import Ids, Offsets, offsets_of, run_positions

Hashes = NDArray[np.uint64]

LINE_END_ID = 0
_TO_SPACES = bytes.maketrans(b"\t\r\v\f", b"    ")
LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_SLICE_BYTES = 1 << 18  # The arrays of one slice stay in the processor's cache.


def scramble(values: Hashes) -> Hashes:
    """The SplitMix64 finaliser, in place."""
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(multiplier)
    values ^= values >> np.uint64(31)
    return values


class TokenNumbers:
    """Gives ids to the tokens between ASCII spaces, in order of first appearance.

    Tokens are told apart by a 64-bit hash, in a table with linear probing. The hash has a random
    key, so no text can be made to collide; the ids do not depend on it.
    """

    def __init__(self) -> None:
        self._key = np.uint64(secrets.randbits(64) | 1)
        self._hashes: Hashes = np.zeros(0, np.uint64)  # Zero marks a free slot.
        self._ids: Ids = np.zeros(0, np.int32)
        self._count = 0
        self.number("\n")

    def __len__(self) -> int:
        return self._count

    def number(self, text: str) -> tuple[Ids, str]:
        """The id of each token and line end, and the tokens not met before, one on each line."""
        data = text.encode(errors="surrogatepass").translate(_TO_SPACES).replace(b"\n", b" \n ")
        ids, new_tokens, start = [np.zeros(0, np.int32)], [], 0
        while start < len(data):
            end = data.find(b" ", start + _SLICE_BYTES) + 1 or len(data)
            slice_ids, new = self._number_slice(b" %b        " % data[start:end])
            ids.append(slice_ids)
            new_tokens.append(new)
            start = end
        lines = b"".join(new_tokens).replace(b" ", b"\n")
        return np.concatenate(ids), lines.decode(errors="surrogatepass")

    def _number_slice(self, padded: bytes) -> tuple[Ids, bytes]:
        characters = np.frombuffer(padded, np.uint8)
        edges = np.flatnonzero(np.diff(characters == ord(" "))) + 1
        starts, ends = edges[::2], edges[1::2]
        self._make_room(len(starts))
        slots = self._claim_slots(self._hash(padded, starts, ends))
        ids = self._ids[slots]
        unnumbered = np.flatnonzero(ids < 0)
        new = unnumbered[np.sort(np.unique(slots[unnumbered], return_index=True)[1])]
        self._ids[slots[new]] = np.arange(self._count, self._count + len(new))
        self._count += len(new)
        ids[unnumbered] = self._ids[slots[unnumbered]]
        with_space = run_positions(starts[new], ends[new] - starts[new] + 1)
        return ids, characters[with_space].tobytes()

    def _hash(self, padded: bytes, starts: Offsets, ends: Offsets) -> Hashes:
        """Hash eight bytes at a time, each with its distance from the token's end, and add up."""
        eight_bytes_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
        parts = (ends - starts + 7) >> 3
        positions = run_positions(starts, parts, step=8)
        remaining = np.repeat(ends, parts) - positions
        values = eight_bytes_at[positions] & LOW_BYTES.take(remaining, mode="clip")
        values += remaining.view(np.uint64) * self._key
        sums = np.zeros(len(values) + 1, np.uint64)
        np.cumsum(scramble(values), out=sums[1:])
        return np.maximum(np.diff(sums[offsets_of(parts)]), np.uint64(1))

    def _claim_slots(self, hashes: Hashes) -> Offsets:
        """The slot of each hash. Of several that want one free slot, the losers move on."""
        last_slot = len(self._hashes) - 1
        slots = hashes.view(np.int64) & last_slot
        waiting = np.flatnonzero(self._hashes[slots] != hashes)
        while len(waiting):
            tried, wanted = slots[waiting], hashes[waiting]
            is_free = self._hashes[tried] == 0
            self._hashes[tried[is_free]] = wanted[is_free]
            waiting = waiting[self._hashes[tried] != wanted]
            slots[waiting] = (slots[waiting] + 1) & last_slot
        return slots

    def _make_room(self, tokens: int) -> None:
        """Keep the table at most half full, even if all these tokens are new."""
        needed = 2 * (self._count + tokens)
        if needed > len(self._hashes):
            used = np.flatnonzero(self._hashes)
            hashes, ids = self._hashes[used], self._ids[used]
            size = 1 << needed.bit_length()
            self._hashes, self._ids = np.zeros(size, np.uint64), np.full(size, -1, np.int32)
            self._ids[self._claim_slots(hashes)] = ids
