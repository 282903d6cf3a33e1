"""Drawing sentences from a back-off model."""

import numpy as np

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Ids, Offsets, offsets_of
from lm_builder.models.language_model import MAX_SAMPLED_UNITS
from lm_builder.ngram.stepping import plain, step
from lm_builder.ngram.trie import (
    ABSENT,
    MAX_ORDER,
    ROOT,
    SUM_STRIDE,
    Trie,
    children_of,
    find_child,
    suffix_of,
)

_MAX_DRAWS = 100_000
_BUFFER_UNITS = 1 << 20


def sample_sentences(trie: Trie, sentences: int, seed: int) -> tuple[Ids, Offsets]:
    """The ids and offsets of sentences drawn from the model's own distribution."""
    random = np.random.default_rng(seed)
    start = step(trie, ROOT, SENTENCE_START_ID)[1]
    lengths = np.zeros(sentences, np.int64)
    parts, done = [np.zeros(0, np.int32)], 0
    while done < sentences:
        ids = np.empty(_BUFFER_UNITS, np.int32)
        drawn, units = _draw_sentences(trie, start, random, ids, lengths[done:])
        parts.append(ids[:units])
        done += drawn
    return np.concatenate(parts), offsets_of(lengths)


@kernel
def _draw_sentences(
    trie: Trie,
    start: int,
    random: np.random.Generator,
    ids: Ids,
    lengths: Offsets,
) -> tuple[int, int]:
    """Draw until `ids` or `lengths` is full. Returns the numbers of sentences and of units."""
    contexts = np.empty(MAX_ORDER + 1, np.int64)
    sentence = used = 0
    while sentence < len(lengths) and used + MAX_SAMPLED_UNITS <= len(ids):
        state = start
        while lengths[sentence] < MAX_SAMPLED_UNITS:
            contexts[0] = state
            unit = _draw_unit(trie, contexts, random)
            if unit == SENTENCE_END_ID:
                break
            ids[used] = unit
            used += 1
            lengths[sentence] += 1
            state = step(trie, state, unit)[1]
        sentence += 1
    return sentence, used


@inline_kernel
def _draw_unit(trie: Trie, contexts: Offsets, random: np.random.Generator) -> int:
    """Draw in state `contexts[0]`; the rest of `contexts` is room for its suffixes.

    Backing off may give only a unit that the longer context lacks, so others are drawn again.
    """
    depth = 0
    for _ in range(_MAX_DRAWS):
        node = _child_at(trie, contexts[depth], random.random())
        if node == ABSENT:
            if contexts[depth] != ROOT and depth < MAX_ORDER:
                contexts[depth + 1] = suffix_of(trie.suffix, contexts[depth])
                depth += 1
            continue
        unit: int = trie.tokens[node]
        while (
            depth and find_child(trie.first_child, trie.tokens, contexts[depth - 1], unit) == ABSENT
        ):
            depth -= 1
        if not depth and 0 <= unit < trie.level_starts[1] - 1:
            return unit
    # Only a model whose probabilities do not sum to 1 has nothing left to back off to.
    return SENTENCE_END_ID


@lean_kernel
def _child_at(trie: Trie, context: int, point: float) -> int:
    """The child at which the running sum of probabilities passes `point`, or `ABSENT`."""
    start, end = children_of(trie.first_child, trie.tokens, context)
    low, high = start // SUM_STRIDE, (end - 1) // SUM_STRIDE
    while low < high:
        middle = (low + high + 1) >> 1
        low, high = (middle, high) if trie.running_sums[middle, 0] <= point else (low, middle - 1)
    if low * SUM_STRIDE > start:
        start, point = low * SUM_STRIDE, point - trie.running_sums[low, 0]
    for node in range(start, end):
        if trie.tokens[node] != SENTENCE_START_ID:
            point -= plain(trie.log10_probability[node])
            if point < 0:
                return node
    return ABSENT
