"""How many candidates a budget gets, and the memory that they take. This loads no Numba."""

from typing import NamedTuple

import numpy as np

from corpora.support.memory.limit import RUNTIME_BYTES, check_memory, memory_limit
from corpora.tokens import Offsets

RANKS = 164
TELLS_NOTHING, JUST_UNIQUE, RECURRING = 0, 1, 2
"""Ranks by how often the context occurs: once and so does its suffix; once; or more often. The
ranks from `RECURRING` on rise with the gain."""

_CANDIDATES_PER_NGRAM, _LEAST_CANDIDATES_PER_NGRAM = 3, 2
_CANDIDATES_OF_A_SMALL_BUDGET = 4_000_000
_CANDIDATES_WITHOUT_BUDGET = 20_000_000
_BYTES_PER_CANDIDATE, _SAFE_SHARE = 100, 0.95
_FITTING_BYTES, _FITTING_BYTES_PER_CANDIDATE = 80 << 20, 40


class Wanted(NamedTuple):
    """How many n-grams are looked for."""

    most: int
    least: int | None
    """Contexts seen once serve only to reach this. With `None`, the telling ones all do."""

    def times(self, share: float) -> "Wanted":
        """What a part of the text should give."""
        return Wanted(int(self.most * share) + 1, self.least and int(self.least * share) + 1)

    def least_rank(self, ngrams_by_rank: Offsets) -> int:
        """The lowest rank of which any n-gram is taken."""
        at_least = np.cumsum(ngrams_by_rank[::-1])[::-1]
        rank = max(int(np.count_nonzero(at_least >= self.most)) - 1, TELLS_NOTHING)
        if self.least is None:
            return max(rank, JUST_UNIQUE)
        return max(rank, int(np.count_nonzero(at_least[1 : RECURRING + 1] >= self.least)))


def wanted_for(budget: int | None) -> Wanted:
    """It follows from the budget alone, so that memory never changes a model."""
    if budget is None:
        return Wanted(_CANDIDATES_WITHOUT_BUDGET, None)
    most = max(_CANDIDATES_PER_NGRAM * budget, _CANDIDATES_OF_A_SMALL_BUDGET)
    return Wanted(most, _LEAST_CANDIDATES_PER_NGRAM * budget)


def refitting_bytes(candidates: int) -> int:
    """What smoothing and pruning so many n-grams take."""
    return _BYTES_PER_CANDIDATE * candidates + min(
        _FITTING_BYTES_PER_CANDIDATE * candidates, _FITTING_BYTES
    )


def largest_budget() -> int | None:
    """To two digits and with a margin, since free memory changes. `None` if hardly any fits."""
    room = _SAFE_SHARE * (memory_limit() - RUNTIME_BYTES) - _FITTING_BYTES
    candidates = int(room / _BYTES_PER_CANDIDATE)
    if candidates < _CANDIDATES_OF_A_SMALL_BUDGET:
        return None
    budget = candidates // _CANDIDATES_PER_NGRAM
    return budget - budget % int(10 ** (len(str(budget)) - 2))


def check_candidates(candidates: int) -> None:
    """Refuse more than can be refitted."""
    check_memory(
        refitting_bytes(candidates),
        f"choosing among {candidates:,} n-grams",
        "set a smaller budget, or use `prune`",
    )
