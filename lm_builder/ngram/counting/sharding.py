"""Counting a long text in shards.

The first round parts the text by position, and deals its rows by their first two units. The second
counts each such range of bigrams. One unit can be a third of a text, but no bigram comes near that.
"""

import zlib
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from corpora.support.cores.shards import Shard, Sharded
from corpora.support.files import read_json, write_json
from corpora.tokens import TokenText
from lm_builder.ngram.counting.counted import Counting, Counts
from lm_builder.ngram.counting.scanning import count_rows
from lm_builder.ngram.counting.shelves import Shelf, Shelves, clear_shelves
from lm_builder.ngram.counting.sorting import MAX_SHELVES, deal, distinct, quantiles
from lm_builder.ngram.counting.storage import Workspace, estimation_bytes
from lm_builder.ngram.counting.windows import Rows, TextWindows

SHARD_ROWS = 1 << 24
_NGRAMS_FILE = "ngrams.json"


def count_in_shards(text: TokenText, counting: Counting, folder: Path) -> Sharded[Counts | None]:
    """Count a text below `folder`. A short one, or unigrams, give no shards and no counts."""
    parts = min(counting.positions // SHARD_ROWS, MAX_SHELVES)
    if parts < 2 or counting.order == 1:
        return None
    packing = counting.packing
    folder /= f"counts-{zlib.crc32(repr((counting, parts)).encode()):08x}"
    # Each border lies after all rows that start with its bigram, and equals none.
    borders = distinct(quantiles(TextWindows(text, packing), parts, packing) | ~packing.mask(2))
    needed = estimation_bytes(counting.positions // parts, counting.vocabulary_size, counting.order)

    dealt = [folder / f"text-{part}" for part in range(parts)]
    cuts = pairwise(counting.positions * part // parts for part in range(parts + 1))
    yield [
        Shard(own, partial(_deal, text, counting, borders, first, end), needed)
        for own, (first, end) in zip(dealt, cuts, strict=True)
    ]
    counted = [folder / f"range-{part}" for part in range(len(borders) + 1)]
    yield [
        Shard(own, partial(_count, counting, dealt, counted, part), needed)
        for part, own in enumerate(counted)
    ]
    for part_folder in dealt:
        clear_shelves(part_folder)
    return Counts([Shelves.load(counting.dtypes, own) for own in counted])


def _deal(
    text: TokenText, counting: Counting, borders: Rows, first: int, end: int, folder: Path
) -> None:
    workspace = Workspace.within_limit(counting.vocabulary_size, counting.order)
    shelves = Shelves([counting.packing.dtype] * (len(borders) + 1), folder)
    deal(TextWindows(text, counting.packing), workspace.blocks(end, first), borders, shelves)
    shelves.save(folder)


def _count(
    counting: Counting, dealt: list[Path], counted: list[Path], part: int, folder: Path
) -> None:
    workspace = Workspace.within_limit(counting.vocabulary_size, counting.order)
    dtypes = [counting.packing.dtype] * len(counted)
    rows = Shelf.joined(Shelves.load(dtypes, source)[part] for source in dealt)
    # A model that cannot be numbered is refused as soon as the finished shards show it.
    elsewhere = sum(read_json(other / _NGRAMS_FILE) for other in counted if other.is_dir())
    shelves = Shelves(counting.dtypes, folder)
    write_json(folder / _NGRAMS_FILE, count_rows(rows, counting, shelves, workspace, elsewhere))
    shelves.save(folder)


def count_at_once(text: TokenText, counting: Counting, workspace: Workspace) -> Counts:
    """Count a text in this process, with no files but temporary ones."""
    shelves = Shelves(counting.dtypes, workspace.column(np.uint8))
    count_rows(TextWindows(text, counting.packing), counting, shelves, workspace)
    return Counts([shelves])
