"""Millions of words without a Python object for each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from corpora.support.memory.disk_arrays import Column, map_array, release, save_array

_BLOCK_WORDS = 1 << 17


class WordList(Sequence[str]):
    """Words as lines of UTF-8, mapped from disk if they are many. Iterate; indexing is slow."""

    def __init__(self, characters: NDArray[np.uint8], offsets: NDArray[np.int64]):
        self._characters, self._offsets = characters, offsets

    @classmethod
    def of(cls, words: Sequence[str]) -> "WordList":
        """The same words in this form."""
        if isinstance(words, WordList):
            return words
        return cls.of_lines(["\n".join([*words, ""]).encode(errors="surrogatepass")])

    @classmethod
    def of_lines(cls, blocks: Iterable[bytes]) -> "WordList":
        """From blocks in which each word ends in LF."""
        characters, offsets = Column(np.uint8), Column(np.int64)
        offsets.append([0])
        for block in blocks:
            codes = np.frombuffer(block, np.uint8)
            offsets.append(np.flatnonzero(codes == ord("\n")) + (len(characters) + 1))
            characters.append(codes)
        return cls(characters.mapped(), offsets.mapped())

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: Any) -> Any:
        chosen = range(len(self))[place]
        if isinstance(chosen, int):
            return self[chosen : chosen + 1][0]
        if chosen.step != 1:
            return [self[word] for word in chosen]
        lines = self._lines(chosen.start, max(chosen.start, chosen.stop))
        return lines.decode(errors="surrogatepass").split("\n")[:-1]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[block] for block in self.blocks())

    def blocks(self) -> Iterator[slice]:
        """Consecutive slices of a handy size. A mapped list is released behind them."""
        for start in range(0, len(self), _BLOCK_WORDS):
            yield slice(start, min(start + _BLOCK_WORDS, len(self)))
            release(self._characters, self._offsets)

    def batches(self, first: int = 0, end: int | None = None) -> Iterator[list[str]]:
        """The words of `self[first:end]`, a block at a time."""
        for block in self.blocks():
            if words := self[max(block.start, first) : min(block.stop, end or block.stop)]:
                yield words

    def lines(self) -> Iterator[bytes]:
        """The blocks that `of_lines` takes."""
        return (self._lines(block.start, block.stop) for block in self.blocks())

    def take(self, rising: NDArray[np.integer]) -> "WordList":
        """The words at these places, which must rise."""

        def kept_lines(block: slice) -> bytes:
            first, end = rising.searchsorted([block.start, block.stop])
            if first == end:
                return b""
            kept = np.zeros(block.stop - block.start, np.bool_)
            kept[rising[first:end] - block.start] = True
            offsets = self._offsets[block.start : block.stop + 1]
            characters = self._characters[offsets[0] : offsets[-1]]
            return bytes(characters[np.repeat(kept, np.diff(offsets))].data)

        return WordList.of_lines(map(kept_lines, self.blocks()))

    def lengths(self) -> NDArray[np.int32]:
        """The number of characters in each word."""
        lengths = np.empty(len(self), np.int32)
        for block in self.blocks():
            codes = np.frombuffer(self._lines(block.start, block.stop), np.uint8)
            line_ends = np.flatnonzero(codes[codes >> 6 != 0b10] == ord("\n"))
            lengths[block] = np.diff(line_ends, prepend=-1) - 1
        return lengths

    def save(self, folder: Path, name: str) -> None:
        """Write two files that start with `name`."""
        save_array(folder / f"{name}.characters.npy", self._characters)
        save_array(folder / f"{name}.starts.npy", self._offsets)

    @classmethod
    def load(cls, folder: Path, name: str) -> "WordList":
        """Map what `save` wrote."""
        return cls(*(map_array(folder / f"{name}.{part}.npy") for part in ("characters", "starts")))

    def _lines(self, start: int, stop: int) -> bytes:
        return self._characters[self._offsets[start] : self._offsets[stop]].tobytes()
