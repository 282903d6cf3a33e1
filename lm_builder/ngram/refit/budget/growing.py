"""Choosing and counting the candidates for a budget, in shards, while the text stays on disk."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.support.cores.shards import Shard, Sharded
from corpora.support.memory.limit import check_memory
from corpora.tokens import TokenText
from lm_builder.ngram.refit.budget.candidates import (
    JOINING_BYTES_PER_NODE,
    join_candidates,
    load_candidates,
    most_nodes,
)
from lm_builder.ngram.refit.budget.limits import Wanted, check_candidates
from lm_builder.ngram.refit.budget.ranking import Ranked, rank_shard, ranking_bytes
from lm_builder.ngram.refit.budget.tallying import (
    TALLYING_BYTES_PER_NODE,
    summed_tally,
    tally_shard,
)
from lm_builder.ngram.refit.graph import Graph
from lm_builder.ngram.refit.smoothing.evidence import STRETCHES, Tally

SHARD_UNITS = 1 << 25
_MOST_RANKING_SHARDS = 32
"""Each of them reads the whole text."""
_COUNTS_FILE = "counts.npy"


class Grown(NamedTuple):
    """Where the results of the shards lie."""

    candidates: Path
    tally_shards: Sequence[Sequence[Path]]

    def graph(self) -> Graph:
        """The candidates, with no weights yet."""
        return load_candidates(self.candidates)

    def tallies(self) -> list[Callable[[], Tally]]:
        """For each text, what loads its counts."""
        return [partial(summed_tally, folders) for folders in self.tally_shards]


def grow(
    text: TokenText, order: int, wanted: Wanted, folder: Path, counted: Sequence[TokenText] = ()
) -> Sharded[Grown]:
    """Choose among the n-grams of a text, and count them in it or in each of `counted`."""
    units = len(text.vocabulary)
    streaming = ranking_bytes(text.predicted_tokens, units, order)
    check_memory(streaming, f"ranking the n-grams of {text.predicted_tokens:,} units")
    unigrams = Shard(folder / "units", partial(_count_units, text))
    yield [unigrams]

    parts = min(_shards_of(text), _MOST_RANKING_SHARDS)
    rank = partial(rank_shard, text, unigrams.folder / _COUNTS_FILE, order, wanted)
    shards = [
        Shard(folder / f"rank-{part}", partial(rank, part, parts), streaming)
        for part in range(parts)
    ]
    yield shards

    ranked = [Ranked(shard.folder) for shard in shards]
    nodes = most_nodes(ranked, wanted, units, order)
    check_candidates(nodes - 1)
    join = partial(join_candidates, ranked, wanted, units, order)
    candidates = Shard(folder / "candidates", join, JOINING_BYTES_PER_NODE * nodes)
    yield [candidates]

    tallies = [
        [
            Shard(
                folder / f"tally-{number}-{stretches.start}",
                partial(tally_shard, candidates.folder, one, stretches),
                TALLYING_BYTES_PER_NODE * nodes,
            )
            for stretches in _runs_of_stretches(one, nodes)
        ]
        for number, one in enumerate(counted or [text])
    ]
    yield [shard for shards in tallies for shard in shards]
    return Grown(candidates.folder, [[shard.folder for shard in shards] for shards in tallies])


def _shards_of(text: TokenText) -> int:
    return max(math.ceil(text.predicted_tokens / SHARD_UNITS), 1)


def _runs_of_stretches(text: TokenText, nodes: int) -> list[range]:
    """Each shard pays for every node, so it should have a few times as many units."""
    size = math.ceil(STRETCHES / max(min(_shards_of(text), len(text.ids) // (3 * nodes)), 1))
    return [range(start, min(start + size, STRETCHES)) for start in range(0, STRETCHES, size)]


def _count_units(text: TokenText, folder: Path) -> None:
    np.save(folder / _COUNTS_FILE, text.predicted_counts())
