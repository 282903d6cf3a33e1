"""Many binary searches among the children of a trie's nodes at once.

A search spends its time waiting for memory. These take a step each in turn, and with no branch,
so that they all wait at once.
"""

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.support.kernels.intrinsics import prefetch
from corpora.tokens import Ids
from lm_builder.ngram.trie import ABSENT

Places = NDArray[np.uint32]

BATCH = 256
_AS_BEFORE = 2**32 - 1


@kernel
def descend(nodes: Ids, tokens: Ids, first_child: Ids, child_tokens: Ids) -> None:
    """Move each node to its child, or to `ABSENT`.

    A row like the one before it, as most are in a sorted file, needs no search.
    """
    candidates, widths, undecided = np.empty((3, BATCH), np.uint32)
    for start in range(0, len(nodes), BATCH):
        own, wanted = nodes[start : start + BATCH], tokens[start : start + BATCH]
        for node in own:
            prefetch(first_child, node)
        last_node = last_token = ABSENT
        for row, node in enumerate(own):
            is_new = (node != last_node) | (wanted[row] != last_token)
            last_node, last_token = node, wanted[row]
            # An absent node gets an empty range.
            first, end = first_child[np.uint32(max(node, 0))], first_child[np.uint32(node + 1)]
            candidates[row], widths[row] = first if is_new else _AS_BEFORE, (end - first) * is_new
        narrow_together(wanted, child_tokens, candidates, widths, undecided)
        for row, child in enumerate(candidates[: len(own)]):
            if child == _AS_BEFORE:
                own[row] = own[row - 1]
            else:
                own[row] = child if widths[row] and child_tokens[child] == wanted[row] else ABSENT


@inline_kernel
def narrow_together(
    wanted: Ids, child_tokens: Ids, candidates: Places, widths: Places, undecided: Places
) -> None:
    """Halve each range of `widths` children from `candidates` on, until at most one is left."""
    one, left = np.uint32(1), 0
    for search in range(len(wanted)):
        prefetch(child_tokens, candidates[search] + (widths[search] >> one))
        undecided[np.uint32(left)] = search
        left += widths[search] > 1
    while left:
        searches, left = left, 0
        for turn in range(searches):
            search = undecided[turn]
            half = widths[search] >> one
            candidates[search] += half * (child_tokens[candidates[search] + half] <= wanted[search])
            widths[search] -= half
            undecided[np.uint32(left)] = search
            left += widths[search] > 1
