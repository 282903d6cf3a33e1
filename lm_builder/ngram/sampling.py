"""Drawing sentences from a back-off model."""

import numpy as np

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.compiled import inline_kernel, kernel
from corpora.tokens import Floats, Ids, Offsets, offsets_of
from lm_builder.models.language_model import MAX_SAMPLED_UNITS
from lm_builder.ngram.automaton import ROOT, Automaton, step
from lm_builder.ngram.trie import ABSENT, MAX_ORDER, find_child

_MAX_DRAWS = 100_000
_BUFFER_UNITS = 1 << 20


def sample_sentences(automaton: Automaton, sentences: int, seed: int) -> tuple[Ids, Offsets]:
    """The ids and offsets of sentences drawn from the model's own distribution."""
    random = np.random.default_rng(seed)
    cumulative = _cumulative_probabilities(automaton)
    start = step(automaton, ROOT, SENTENCE_START_ID)[1]
    lengths = np.zeros(sentences, np.int64)
    parts, done = [np.zeros(0, np.int32)], 0
    while done < sentences:
        ids = np.empty(_BUFFER_UNITS, np.int32)
        drawn, units = _draw_sentences(automaton, cumulative, start, random, ids, lengths[done:])
        parts.append(ids[:units])
        done += drawn
    return np.concatenate(parts), offsets_of(lengths)


@kernel
def _cumulative_probabilities(automaton: Automaton) -> Floats:
    """For each n-gram, its probability plus that of the siblings before it."""
    tokens, first_child, log10_probability, _, _ = automaton
    cumulative = np.empty(len(tokens), np.float64)
    for parent in range(len(tokens)):
        total = 0.0
        for node in range(first_child[parent], first_child[parent + 1]):
            if tokens[node] != SENTENCE_START_ID:
                total += 10.0 ** log10_probability[node]
            cumulative[node] = total
    return cumulative


@kernel
def _draw_sentences(
    automaton: Automaton,
    cumulative: Floats,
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
            unit = _draw_unit(automaton, cumulative, contexts, random)
            if unit == SENTENCE_END_ID:
                break
            ids[used] = unit
            used += 1
            lengths[sentence] += 1
            state = step(automaton, state, unit)[1]
        sentence += 1
    return sentence, used


@inline_kernel
def _draw_unit(
    automaton: Automaton, cumulative: Floats, contexts: Offsets, random: np.random.Generator
) -> int:
    """Draw in state `contexts[0]`; the rest of `contexts` is room for its suffixes.

    Backing off may give only a unit that the longer context lacks, so others are drawn again.
    """
    tokens, first_child, _, _, suffix = automaton
    depth = 0
    for _ in range(_MAX_DRAWS):
        low, high = first_child[contexts[depth]], first_child[contexts[depth] + 1] - 1
        point = random.random()
        if contexts[depth] == ROOT:
            point *= cumulative[high]
        elif low > high or point >= cumulative[high]:
            contexts[depth + 1] = suffix[contexts[depth]]
            depth += 1
            continue
        while low < high:
            middle = (low + high) >> 1
            if cumulative[middle] <= point:
                low = middle + 1
            else:
                high = middle
        unit: int = tokens[low]
        while depth and find_child(first_child, tokens, contexts[depth - 1], unit) == ABSENT:
            depth -= 1
        if not depth:
            return unit
    # Only a model whose probabilities do not sum to 1 has nothing left to back off to.
    return SENTENCE_END_ID
