"""Any number of utterances by id, in a few bytes of memory each."""

import pickle
from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corpora.reading.transcripts.utterance import Utterance
from corpora.support.memory.spool import Spool


class UtteranceTable(Mapping[str, Utterance]):
    """The utterances wait on disk, and memory holds a hash of each id."""

    def __init__(self, utterances: Iterable[Utterance]):
        hashes = array("q")

        def encode(utterance: Utterance) -> bytes:
            hashes.append(hash(utterance.name))
            return pickle.dumps(tuple(utterance))

        self.in_order = Spool(
            map(encode, utterances), lambda row: Utterance._make(pickle.loads(row))
        )
        self._hashes = np.frombuffer(hashes, np.int64)

    def __len__(self) -> int:
        return len(self.in_order)

    def __iter__(self) -> Iterator[str]:
        return (utterance.name for utterance in self.in_order)

    def __getitem__(self, name: str) -> Utterance:
        if (place := int(self._places(np.array([hash(name)]))[0])) < 0:
            raise KeyError(name)
        return self.in_order[place]

    def places_of(self, others: "UtteranceTable") -> NDArray[np.int64]:
        """Where the id of each of the `others` is among these; -1 if it is not."""
        return self._places(others._hashes)

    def first_repeat(self) -> Utterance | None:
        """The first utterance that has the id of an earlier one."""
        repeats = np.flatnonzero(self.places_of(self) != np.arange(len(self)))
        return self.in_order[int(repeats[0])] if len(repeats) else None

    @cached_property
    def _by_hash(self) -> NDArray[np.int64]:
        return self._hashes.argsort(kind="stable")

    def _places(self, hashes: NDArray[np.int64]) -> NDArray[np.int64]:
        if not len(self):
            return np.full(len(hashes), -1)
        ranks = self._hashes.searchsorted(hashes, sorter=self._by_hash)
        places = self._by_hash.take(ranks, mode="clip")
        return np.where(self._hashes[places] == hashes, places, -1)
