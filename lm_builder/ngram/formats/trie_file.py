"""A model's own file: the arrays of its trie as they lie in memory, and then its units."""

import json
import mmap
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.files import open_output
from corpora.support.kernels.compiled import kernel
from corpora.support.memory.disk_arrays import array_blocks, map_file, release
from corpora.tokens import offsets_of
from lm_builder.ngram.blocks import Block, whole_levels
from lm_builder.ngram.trie import MAX_NODES, MAX_ORDER, ROOT, SUM_STRIDE, Trie

NGRAMS_FILE = "ngrams.bin"
"""The file that holds the n-grams in a model folder."""

_SIGNATURE = b"lm-builder trie\n"
_HEADER = struct.Struct("<16sqq")
"""The signature, the order, and the length of the list of units."""
_CHECKED_AT_ONCE = 1 << 18


def is_trie_file(path: Path) -> bool:
    """Whether a file starts as ours do."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(_SIGNATURE)) == _SIGNATURE


def trie_bytes(units: Sequence[str], ngrams_by_order: Sequence[int]) -> int:
    """The size of the file of such a model."""
    starts = (offsets_of(ngrams_by_order) + 1).tolist()
    arrays = sum(np.dtype(kind).itemsize * length for kind, length in _layout(starts).values())
    return _HEADER.size + arrays + len(_listed(units))


def write_trie(units: Sequence[str], trie: Trie, path: Path) -> None:
    """Write a linked trie."""
    listed = _listed(units)
    with open_output(path) as stream:
        stream.write(_HEADER.pack(_SIGNATURE, len(trie.level_starts) - 1, len(listed)))
        for name, (kind, _) in _layout(trie.level_starts.tolist()).items():
            for block in array_blocks(getattr(trie, name)):
                stream.write(np.ascontiguousarray(block, kind).data)
        stream.write(listed)


def map_trie(path: Path) -> tuple[list[str], Trie]:
    """The units and the trie of a file. Processes that map one file share its memory."""
    try:
        return _parts_of(map_file(path))
    except FileNotFoundError as error:
        raise InputError("no such file; check the path", path) from error
    except (ValueError, struct.error, RecursionError) as error:
        raise _damaged(path) from error


def check_trie(trie: Trie, path: Path) -> None:
    """Refuse arrays that are no trie. This reads all of them."""
    if trie.first_child[ROOT] != 1 or trie.suffix[ROOT] != ROOT:
        raise _damaged(path)
    for level in whole_levels(trie.level_starts):
        for start in range(level.first_context, level.end_context, _CHECKED_AT_ONCE):
            if not _is_sound(trie, level, start, min(start + _CHECKED_AT_ONCE, level.end_context)):
                raise _damaged(path)
            release(trie.tokens)
    if (trie.first_child[trie.level_starts[:-1]] != trie.level_starts[1:]).any():
        raise _damaged(path)


def _layout(level_starts: Sequence[int]) -> dict[str, tuple[str, int]]:
    """The type and length of each array. The wide ones come first, so all are aligned."""
    contexts, nodes = level_starts[-2:]
    return {
        "level_starts": ("<i8", len(level_starts)),
        "running_sums": ("<f8", 2 * (nodes // SUM_STRIDE + 1)),
        "tokens": ("<i4", nodes),
        "log10_probability": ("<f4", nodes),
        "suffix": ("<i4", nodes),
        "first_child": ("<i4", contexts + 1),
        "log10_backoff": ("<f4", contexts),
    }


def _listed(units: Sequence[str]) -> bytes:
    return json.dumps(list(units), ensure_ascii=False, separators=(",", ":")).encode()


def _parts_of(content: mmap.mmap) -> tuple[list[str], Trie]:
    signature, order, listed_bytes = _HEADER.unpack_from(content)
    if signature != _SIGNATURE or not 1 <= order <= MAX_ORDER:
        raise ValueError("wrong header")
    starts = np.frombuffer(content, "<i8", order + 1, _HEADER.size).tolist()
    if starts[0] != 1 or starts != sorted(starts) or starts[-1] > MAX_NODES:
        raise ValueError("wrong sizes")
    arrays: dict[str, Any] = {}
    offset = _HEADER.size
    for name, (kind, length) in _layout(starts).items():
        arrays[name] = np.frombuffer(content, kind, length, offset)
        offset += arrays[name].nbytes
    units = json.loads(content[offset:]) if len(content) == offset + listed_bytes else None
    if not (
        isinstance(units, list)
        and tuple(units[: len(RESERVED)]) == RESERVED
        and set(map(type, units)) == {str}
        and len(units) == starts[1] - 1
    ):
        raise ValueError("wrong units")
    arrays["running_sums"] = arrays["running_sums"].reshape(-1, 2)
    return units, Trie(**arrays)


def _damaged(path: Path) -> InputError:
    return InputError("is cut short or damaged; restore it, or train the model again", path)


@kernel
def _is_sound(trie: Trie, level: Block, first_node: int, end_node: int) -> bool:
    """Whether some nodes of one order are sound, as n-grams and as contexts."""
    tokens, first_child, units = trie.tokens, trie.first_child, trie.level_starts[1] - 1
    sound = True
    for node in range(max(first_node, ROOT + 1), end_node):
        sound &= 0 <= tokens[node] < units and 0 <= trie.suffix[node] < level.first_context
        sound &= np.isfinite(trie.log10_probability[node])
    for context in range(first_node, min(end_node, len(trie.log10_backoff))):
        start, end = first_child[context], first_child[context + 1]
        if not (1 <= start <= end <= len(tokens) and np.isfinite(trie.log10_backoff[context])):
            return False
        for node in range(start + 1, end):
            sound &= tokens[node - 1] < tokens[node]
    return bool(sound)
