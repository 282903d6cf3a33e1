"""G: an n-gram model as an FST with back-off arcs, and the word list that labels it."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corpora.reserved import (
    RESERVED,
    SENTENCE_END,
    SENTENCE_END_ID,
    SENTENCE_START,
    SENTENCE_START_ID,
    UNKNOWN_ID,
)
from lm_builder.export.kaldi.fst import ARC, EPSILON, Fst
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import ROOT, parents_of

BACKOFF_SYMBOL = "#0"
UNIGRAM_STATE = 1
"""G's state for the empty history. Only the start comes before it."""
_START = SENTENCE_START_ID + 1
"""The node of `<s>`."""


def word_symbols(units: Sequence[str], unknown: str) -> list[str]:
    """The lines of Kaldi's `words.txt`, in label order."""
    listed = units[len(RESERVED) :]
    return ["<eps>", unknown, *listed, BACKOFF_SYMBOL, SENTENCE_START, SENTENCE_END]


def word_label(unit: int) -> int:
    """A unit's label in `words.txt`."""
    return 1 if unit == UNKNOWN_ID else unit - 1


def backoff_label(model: NgramModel) -> int:
    """The label of `#0` in `words.txt`."""
    return word_label(len(model.units))


def word_grammar(model: NgramModel, weight: float = 1) -> Fst:
    """G over the labels of `words.txt`. It has no arc for `<unk>`, so no decoder prints that."""
    labels = [EPSILON] * len(RESERVED) + [*map(word_label, range(len(RESERVED), len(model.units)))]
    return grammar_fst(model, labels, backoff_label(model), weight)


def grammar_fst(model: NgramModel, labels: Sequence[int], backoff: int, weight: float = 1) -> Fst:
    """G with a label for each unit; units labelled `EPSILON` are left out.

    No arc leads to the start state, since icefall takes state 0 for a failed look-up. Every state
    is final, since sherpa-onnx does not back off at the end of a sentence.
    """
    model.checked()
    trie = model.linked
    nodes, contexts = len(trie.tokens), len(trie.log10_backoff)
    parents = np.append(np.int32(ROOT), parents_of(trie.first_child))
    node_labels = np.array(labels, np.int32)[trie.tokens]
    log10_backoff = np.pad(trie.log10_backoff, (0, nodes - contexts))

    reachable = node_labels != EPSILON
    is_state = log10_backoff != 0
    is_state[:contexts] |= np.diff(trie.first_child) > 0
    reachable[[ROOT, _START]] = is_state[[ROOT, _START]] = True
    ends = np.flatnonzero(trie.tokens == SENTENCE_END_ID)
    log10_final = np.full(nodes, np.nan, np.float32)
    log10_final[parents[ends]] = trie.log10_probability[ends]
    # The history of each node, shortened until it is a state.
    histories = np.arange(nodes, dtype=np.int32)
    for order in (slice(*span) for span in pairwise(trie.level_starts.tolist())):
        suffixes = trie.suffix[order]
        reachable[order] &= reachable[parents[order]]
        is_state[order] &= reachable[order]
        np.copyto(histories[order], histories[suffixes], where=~is_state[order])
        backed_off = log10_backoff[order] + log10_final[suffixes]
        np.copyto(log10_final[order], backed_off, where=np.isnan(log10_final[order]))

    is_state[_START] = reachable[[ROOT, _START]] = False
    states = np.append(_START, np.flatnonzero(is_state))
    numbers = np.zeros(nodes, np.int32)
    numbers[states] = np.arange(len(states))
    ngrams, backing = np.flatnonzero(reachable), states[states != ROOT]
    scale = np.float32(-weight * math.log(10))
    arcs = np.zeros(len(ngrams) + len(backing), ARC)
    arcs["input"], arcs["output"][: len(ngrams)] = backoff, node_labels[ngrams]
    arcs["input"][: len(ngrams)] = node_labels[ngrams]
    arcs["cost"] = scale * np.append(trie.log10_probability[ngrams], log10_backoff[backing])
    arcs["target"] = numbers[histories[np.append(ngrams, trie.suffix[backing])]]
    sources = numbers[np.append(parents[ngrams], backing)]
    return Fst.of(sources, arcs, scale * log10_final[states], "input")
