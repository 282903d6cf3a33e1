"""A model in as few bytes as we can store it: about an eighth of the file that is mapped.

Each n-gram is named by the place of its suffix among the suffix's siblings. Probabilities are
rounded, and each context is made to sum to 1 again on reading.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.files import open_output
from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.support.memory.disk_arrays import new_array, release
from corpora.support.memory.limit import RUNTIME_BYTES, check_memory, memory_limit
from corpora.tokens import Floats, Ids, offsets_of
from lm_builder.ngram.blocks import Block, belongs_on_disk, sweep_bytes, trie_blocks, whole_levels
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.graph import (
    SMALLEST,
    START_NODE,
    Graph,
    block_mass_below,
    graph_of,
    model_of,
    new_graph,
    normalize_block,
)
from lm_builder.ngram.trie import MAX_ORDER, ROOT, check_size

PACKED_FILE = "ngrams.packed"

_SIGNATURE = b"lm-builder packed\n"
_STEP_IN_NATS = 0.25
"""Finer steps cost more in n-grams left out than they gain."""
_PROBABILITIES = np.exp(-_STEP_IN_NATS * np.arange(256))
_BYTES_PER_COLUMN_ROW = 12
"""Each n-gram has two numbers and two weights, and they are held packed and unpacked."""
_BYTES_PER_HELD_NGRAM = 56
_BYTES_PER_NGRAM_OF_AN_ORDER = 64

_Bytes = NDArray[np.uint8]


class _Columns(NamedTuple):
    """One order as it is stored."""

    children: _Bytes
    """For each n-gram of the order below, in four planes."""
    unlisted: _Bytes
    """For each of those that has children."""
    places: _Bytes
    probability: _Bytes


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
    check_memory(_packing_bytes(model.sizes), f"packing {model.ngrams:,} n-grams")
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    # Each column gets its own code table.
    blocks = [deflater.compress(part) + deflater.flush(zlib.Z_BLOCK) for part in _columns(model)]
    return b"".join([_SIGNATURE, *blocks, deflater.flush()])


def _packing_bytes(sizes: Sequence[int]) -> int:
    """The least memory in which a model is packed or unpacked."""
    # The top order is unpacked at once too, so it counts among the lower ones.
    swept = sweep_bytes([*sizes, 0], _BYTES_PER_HELD_NGRAM, _BYTES_PER_NGRAM_OF_AN_ORDER)
    return _BYTES_PER_COLUMN_ROW * sum(sizes) + swept


def _columns(model: NgramModel) -> Iterator[bytes]:
    graph, trie = graph_of(model), model.trie
    yield json.dumps([model.order, list(model.units)], ensure_ascii=False).encode() + b"\n"
    yield _rounded(graph.probability[graph.level_slices[0]])
    by_suffix = graph.probability, trie.first_child
    for length in range(1, model.order):
        blocks = trie_blocks(trie, *graph, by_suffix=by_suffix, orders=slice(length, length + 1))
        parts = [_columns_of(graph, trie.first_child, block) for block in blocks]
        yield from map(b"".join, zip(*parts, strict=True))


def _columns_of(graph: Graph, first_child: Ids, block: Block) -> list[bytes]:
    children = np.diff(first_child[block.first_context : block.end_context + 1])
    unlisted = graph.backoff[block.contexts] * block_mass_below(graph, block)
    parent = graph.parent[block.children]
    places = graph.suffix[block.children] - first_child[graph.suffix[parent]]
    is_first = np.diff(parent, prepend=ROOT) > 0
    return [
        *_byte_planes(children),
        _rounded(unlisted[children > 0]),
        *_byte_planes(np.where(is_first, places, np.diff(places, prepend=0) - 1)),
        _rounded(graph.probability[block.children]),
    ]


def _rounded(probabilities: Floats) -> bytes:
    steps = np.rint(-np.log(probabilities.clip(SMALLEST)) / _STEP_IN_NATS)
    return bytes(steps.clip(0, 255).astype(np.uint8))


def _byte_planes(numbers: NDArray[np.integer]) -> list[bytes]:
    return [plane.tobytes() for plane in numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T]


def _unpack(packed: bytes) -> NgramModel:
    """The model is made in memory, where decoders want it, unless it does not fit there."""
    units, unigrams, orders = _parsed(packed)
    sizes = [len(units), *(len(columns.probability) for columns in orders)]
    check_size(sum(sizes))
    check_memory(_packing_bytes(sizes), f"unpacking {sum(sizes):,} n-grams")
    held = (_BYTES_PER_COLUMN_ROW + _BYTES_PER_HELD_NGRAM) * sum(sizes) + RUNTIME_BYTES
    on_disk = belongs_on_disk(sum(sizes)) and held > memory_limit()
    graph = new_graph(offsets_of(sizes) + 1, on_disk)
    first_child = new_array(sum(sizes) + 2, np.int32, on_disk)
    first_child[ROOT] = 1
    graph.tokens[graph.level_slices[0]] = np.arange(len(units))
    graph.probability[graph.level_slices[0]] = _PROBABILITIES[unigrams]
    graph.probability[START_NODE] = SMALLEST
    for level, columns in zip(whole_levels(graph.level_starts)[1:], orders, strict=False):
        if not _fill_order(graph, level, columns, first_child):
            raise ValueError("an n-gram has no suffix")
        release(*graph, first_child)
    for block in graph.blocks(by_suffix=[graph.probability]):
        unlisted = graph.backoff[block.contexts]
        normalize_block(graph, block, np.where(unlisted > 0, unlisted, 1))
    return model_of(graph, units, on_disk)


def _parsed(packed: bytes) -> tuple[list[str], _Bytes, list[_Columns]]:
    """The units, their probabilities, and the higher orders."""
    if not packed.startswith(_SIGNATURE):
        raise ValueError("wrong header")
    content = zlib.decompress(packed[len(_SIGNATURE) :])
    offset = content.index(b"\n") + 1
    order, units = json.loads(content[:offset])
    _check_header(order, units)

    def column(size: int) -> _Bytes:
        nonlocal offset
        if (offset := offset + size) > len(content):
            raise ValueError("cut short")
        return np.frombuffer(content, np.uint8, size, offset - size)

    size, orders = len(units), []
    unigrams = column(size)
    for _ in range(order - 1):
        children = column(4 * size).reshape(4, size)
        unlisted = column(int(np.count_nonzero(children.any(axis=0))))
        size = sum(int(plane.sum(dtype=np.int64)) << 8 * at for at, plane in enumerate(children))
        orders.append(_Columns(children, unlisted, column(4 * size).reshape(4, size), column(size)))
    return units, unigrams, orders


@kernel
def _fill_order(graph: Graph, level: Block, columns: _Columns, first_child: Ids) -> bool:
    """Each context's mass for the units that it does not list goes where its weight will be.

    Returns whether each n-gram has a suffix.
    """
    row = listing = 0
    first_child[level.first_context] = level.first_child
    for context in range(level.first_context, level.end_context):
        children = _number(columns.children, context - level.first_context)
        first_child[context + 1] = level.first_child + row + children
        if children:
            graph.backoff[context] = _PROBABILITIES[columns.unlisted[listing]]
            listing += 1
        shorter = graph.suffix[context]
        suffix = np.int64(first_child[shorter]) - 1
        for node in range(level.first_child + row, level.first_child + row + children):
            suffix += _number(columns.places, row) + 1
            if suffix >= first_child[shorter + 1]:
                return False
            graph.tokens[node], graph.parent[node] = graph.tokens[suffix], context
            graph.suffix[node] = suffix
            graph.probability[node] = _PROBABILITIES[columns.probability[row]]
            row += 1
    return True


@inline_kernel
def _number(planes: _Bytes, row: int) -> int:
    number = 0
    for plane in range(4):
        number |= int(planes[plane, row]) << 8 * plane
    return number


def _check_header(order: int, units: Sequence[str]) -> None:
    named = set(map(type, units)) == {str} and tuple(units[: len(RESERVED)]) == RESERVED
    if not (named and 1 <= order <= MAX_ORDER):
        raise ValueError("wrong header")
