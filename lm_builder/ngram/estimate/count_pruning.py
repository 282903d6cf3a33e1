"""The rule for pruning counts. Recipes are checked by it too, so it loads no Numba."""

from collections.abc import Sequence
from itertools import pairwise

from corpora.support.errors import InputError


def check_pruning_counts(prune: Sequence[int]) -> None:
    """Refuse counts that would keep an n-gram without its prefix."""
    if any(lower > higher for lower, higher in pairwise([0, *prune])):
        raise InputError(
            "pruning counts must not be negative or fall from one order to the next; "
            "write them like 0,0,1"
        )
