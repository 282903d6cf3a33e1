"""The hashes by which KenLM finds a unit or an n-gram."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpora.support.errors import InputError
from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.tokens import Ids

Hashes = NDArray[np.uint64]

_MURMUR_FACTOR, _MURMUR_SHIFT = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)
_SUFFIX_FACTOR, _UNIT_FACTOR = np.uint64(8978948897894561157), np.uint64(17894857484156487943)


def terminated(units: Sequence[str]) -> bytes:
    """The units as the end of the file lists them, each with a NUL after it."""
    return "\0".join([*units, ""]).encode()


def unit_hashes(units: Sequence[str]) -> Hashes:
    """MurmurHash64A of each unit's UTF-8, with seed 0."""
    text = np.frombuffer(terminated(units), np.uint8)
    ends = np.flatnonzero(text == 0)
    if len(ends) != len(units):
        unit = next(unit for unit in units if "\0" in unit)
        raise InputError(f"KenLM cannot hold the unit {unit!r:.60}; remove NULs from the text")
    return _murmur(text, ends)


@kernel
def ngram_hashes(suffix_hashes: Hashes, suffixes: Ids, first_units: Ids) -> Hashes:
    """An n-gram's hash is made of its suffix's and its first unit. A unigram's is its id."""
    hashes = np.empty(len(suffixes), np.uint64)
    for node in range(len(suffixes)):
        of_unit = np.uint64(first_units[node] + 1) * _UNIT_FACTOR
        hashes[node] = (suffix_hashes[suffixes[node]] * _SUFFIX_FACTOR) ^ of_unit
    return hashes


@kernel
def _murmur(text: NDArray[np.uint8], ends: NDArray[np.int64]) -> Hashes:
    hashes = np.empty(len(ends), np.uint64)
    start = 0
    for unit, end in enumerate(ends):
        state = np.uint64(end - start) * _MURMUR_FACTOR
        for first in range(start, end, 8):
            block = np.uint64(0)
            for place in range(min(8, end - first)):
                block |= np.uint64(text[first + place]) << np.uint64(8 * place)
            if first + 8 <= end:
                block = _folded(block * _MURMUR_FACTOR) * _MURMUR_FACTOR
            state = (state ^ block) * _MURMUR_FACTOR
        hashes[unit] = _folded(_folded(state) * _MURMUR_FACTOR)
        start = end + 1
    return hashes


@inline_kernel
def _folded(value: np.uint64) -> np.uint64:
    return value ^ (value >> _MURMUR_SHIFT)
