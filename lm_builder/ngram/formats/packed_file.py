"""A model in as few bytes as we can store it: about an eighth of the file that is mapped.

Each n-gram is named by the place of its suffix among the suffix's siblings. Probabilities are
rounded, and each context is made to sum to 1 again on reading.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.files import open_output
from corpora.tokens import Floats, offsets_of
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.graph import (
    SMALLEST,
    START_NODE,
    Graph,
    graph_of,
    mass_below,
    model_of,
    normalize,
)
from lm_builder.ngram.refit.smoothing.matching import first_children
from lm_builder.ngram.trie import MAX_ORDER, ROOT

PACKED_FILE = "ngrams.packed"

_SIGNATURE = b"lm-builder packed\n"
_STEP_IN_NATS = 0.25
"""Finer steps cost more in n-grams left out than they gain."""


class PackedModel(NgramModel):
    """The model that some packed bytes hold. It is saved as those bytes."""

    def __init__(self, packed: bytes):
        model = _unpack(packed)
        super().__init__(model.units, model.trie)
        self.packed = packed

    @classmethod
    def read(cls, path: Path) -> "PackedModel":
        """Read and unpack a file."""
        try:
            return cls(path.read_bytes())
        except (ValueError, TypeError, IndexError, RecursionError, zlib.error) as error:
            raise InputError(
                "is cut short or damaged; restore it, or train the model again", path
            ) from error

    def save(self, folder: Path) -> None:
        with open_output(folder / PACKED_FILE) as stream:
            stream.write(self.packed)


def pack(model: NgramModel) -> bytes:
    """The model must hold the suffix of each n-gram, as estimated and pruned models do."""
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    # Each column gets its own code table.
    blocks = [deflater.compress(part) + deflater.flush(zlib.Z_BLOCK) for part in _columns(model)]
    return b"".join([_SIGNATURE, *blocks, deflater.flush()])


def _columns(model: NgramModel) -> Iterator[bytes]:
    graph = graph_of(model)
    levels, first_child = graph.level_slices, first_children(graph)
    children, unlisted = np.diff(first_child), graph.backoff * mass_below(graph)
    yield json.dumps([len(levels), list(model.units)], ensure_ascii=False).encode() + b"\n"
    yield _rounded(graph.probability[levels[0]])
    for below, level in pairwise(levels):
        yield from _byte_planes(children[below])
        yield _rounded(unlisted[below][children[below] > 0])
        parent, suffix = graph.parent[level], graph.suffix[level]
        places = suffix - first_child[graph.suffix[parent]]
        is_first = np.diff(parent, prepend=ROOT) > 0
        yield from _byte_planes(np.where(is_first, places, np.diff(places, prepend=0) - 1))
        yield _rounded(graph.probability[level])


def _rounded(probabilities: Floats) -> bytes:
    steps = np.rint(-np.log(probabilities.clip(SMALLEST)) / _STEP_IN_NATS)
    return bytes(steps.clip(0, 255).astype(np.uint8))


def _byte_planes(numbers: NDArray[np.integer]) -> list[bytes]:
    return [plane.tobytes() for plane in numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T]


def _unpack(packed: bytes) -> NgramModel:
    if not packed.startswith(_SIGNATURE):
        raise ValueError("wrong header")
    stream = BytesIO(zlib.decompress(packed[len(_SIGNATURE) :]))
    order, units = json.loads(stream.readline())
    _check_header(order, units)

    def probabilities(count: int) -> Floats:
        steps = np.frombuffer(stream.read(count), np.uint8, count)
        return np.exp(-_STEP_IN_NATS * steps.astype(np.float64))

    def numbers(count: int) -> NDArray[np.int64]:
        planes = np.frombuffer(stream.read(4 * count), np.uint8).reshape(4, count)
        return planes.T.copy().view("<u4").ravel().astype(np.int64)

    size = len(units)
    starts, siblings = [1, 1 + size], np.array([0, size])
    tokens, parent, suffix = [np.arange(size)], [np.zeros(size, int)], [np.zeros(size, int)]
    probability, unlisted = [probabilities(size)], []
    for length in range(2, order + 1):
        children = numbers(len(tokens[-1]))
        unlisted.append(np.ones(len(children)))
        unlisted[-1][children > 0] = probabilities(int(np.count_nonzero(children)))
        first_child = offsets_of(children)
        running = offsets_of(numbers(int(first_child[-1])) + 1)
        contexts = np.repeat(np.arange(len(children)), children)
        shorter = suffix[-1][contexts] - (starts[-3] if length > 2 else ROOT)
        places = siblings[shorter] + running[1:] - running[first_child[contexts]] - 1
        if (places >= siblings[shorter + 1]).any():
            raise ValueError("an n-gram has no suffix")
        tokens.append(tokens[-1][places])
        parent.append(starts[-2] + contexts)
        suffix.append(starts[-2] + places)
        probability.append(probabilities(len(places)))
        starts, siblings = [*starts, starts[-1] + len(places)], first_child
    links = (np.concatenate([[ROOT], *part], dtype=np.int32) for part in (tokens, parent, suffix))
    token_of, parent_of, suffix_of = links
    graph = Graph(
        np.array(starts),
        token_of,
        parent_of,
        suffix_of,
        np.concatenate([[0], *probability]),
        np.zeros(starts[-1]),
    )
    graph.probability[START_NODE] = SMALLEST
    normalize(graph, np.concatenate([[0], *unlisted, np.ones(len(tokens[-1]))]))
    return model_of(graph, units)


def _check_header(order: int, units: Sequence[str]) -> None:
    named = set(map(type, units)) == {str} and tuple(units[: len(RESERVED)]) == RESERVED
    if not (named and 1 <= order <= MAX_ORDER):
        raise ValueError("wrong header")
