"""Reading letters while keeping all the ways to cut them into units: the forward algorithm.

A state is a run of records in a pool: a head, and then the cuts that are still open, likeliest
first. Each has an n-gram context, the prefix of its unfinished unit, and a weight. The weights are
scaled so that the text so far has probability 1.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.tokens import Floats, Ids
from lm_builder.models.text_scorer.prefix_mass import MassMemo, Records, new_memo, prefix_mass
from lm_builder.models.text_scorer.prefix_tree import TOP, PrefixTree
from lm_builder.ngram.stepping import plain, step
from lm_builder.ngram.trie import ABSENT, Trie, find_child
from segmentation.units.grammar import END, GAP

Bytes = NDArray[np.uint8]

CUT = np.dtype([("context", "i4"), ("prefix", "i4"), ("weight", "f8")])
"""In a state's head, `context` is the number of cuts and `prefix` is 1 between words."""
MAX_CUTS = 128
STATE_ROOM = MAX_CUTS + 1
"""What one call of `read_text` may add to a pool."""
GAP_BYTE, END_BYTE = ord(GAP), ord(END)


class TextModel(NamedTuple):
    """All that the kernels need of a model. Threads share it."""

    trie: Trie
    tree: PrefixTree
    """Of the units' spellings."""
    unit_ranges: Ids
    """For each prefix, the first unit that has it and the end of them."""
    gap_length: int
    joins_units: bool
    """False if every unit is a whole word, although the marking would let units join."""
    after_unknown: int
    """The state, in every pool, after a word that the units cannot spell."""
    unknown_word: float
    unknown_letter: float
    """The log probabilities of leaving the units behind, and of each letter from there on."""


class Pool(NamedTuple):
    """One thread's states, and its room to work."""

    records: Records
    used: Ids
    """One number: how many records are taken."""
    open_cuts: Records
    masses: Floats
    memo: MassMemo


def new_pool(first_states: Records, size: int) -> Pool:
    """A pool of `size` records that begins with these."""
    records = np.zeros(size, CUT)
    records[: len(first_states)] = first_states
    used = np.array([len(first_states)], np.int32)
    return Pool(records, used, np.zeros(2 * MAX_CUTS, CUT), np.zeros(MAX_CUTS), new_memo())


@lean_kernel
def is_between_words(pool: Pool, state: int) -> bool:
    """Whether the next letter would start a word."""
    return bool(pool.records[state].prefix)


@lean_kernel
def read_text(
    model: TextModel, pool: Pool, state: int, text: Bytes, start: int, end: int, least_share: float
) -> tuple[float, int, int]:
    """Read `text[start:end]`, in which a space ends a word and a line feed the sentence.

    Returns the natural log of its probability, the new state, and how many letters and word ends
    the units could not spell. Cuts with less than `least_share` of the probability are dropped.
    """
    cuts = pool.open_cuts
    count, between_words = int(pool.records[state].context), is_between_words(pool, state)
    for cut in range(count):
        cuts[cut] = pool.records[state + 1 + cut]
    log_probability, unspelled = 0.0, 0
    for place in range(start, end):
        byte = int(text[place])
        if byte == GAP_BYTE and between_words:
            continue
        between_words, was_spelled = byte == GAP_BYTE, count > 0
        for _ in range(model.gap_length if between_words else 1):
            count = _read_byte(model, cuts, count, byte)
        # The bytes of one letter are priced together.
        if count and (place + 1 == end or not _continues_letter(text[place + 1])):
            count, mass = _settle(model, pool, count, least_share)
            log_probability += math.log(mass) if count else 0.0
        if not count and (was_spelled or not _continues_letter(byte)):
            log_probability += model.unknown_letter + (model.unknown_word if was_spelled else 0.0)
            unspelled += 1
        if not count and between_words:
            count = int(pool.records[model.after_unknown].context)
            for cut in range(count):
                cuts[cut] = pool.records[model.after_unknown + 1 + cut]
    new_state = int(pool.used[0])
    pool.records[new_state].context, pool.records[new_state].prefix = count, between_words
    for cut in range(count):
        pool.records[new_state + 1 + cut] = cuts[cut]
    pool.used[0] += count + 1
    return log_probability, new_state, unspelled


@lean_kernel
def _continues_letter(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@lean_kernel
def _read_byte(model: TextModel, cuts: Records, count: int, byte: int) -> int:
    """Each cut reads on in its unit, and also ends that unit if it can and starts the next."""
    tree, made = model.tree, MAX_CUTS
    first = find_child(tree.first_child, tree.symbols, TOP, byte)
    may_close = first != ABSENT and (model.joins_units or byte == GAP_BYTE)
    for number in range(count):
        context, prefix = int(cuts[number].context), int(cuts[number].prefix)
        weight = cuts[number].weight
        longer = (
            first if prefix == TOP else find_child(tree.first_child, tree.symbols, prefix, byte)
        )
        if longer != ABSENT:
            made = _add_cut(cuts, MAX_CUTS, made, context, longer, weight)
        if may_close:
            for member in range(tree.spans[prefix, 0], tree.spans[prefix, 1]):
                score, after = step(model.trie, context, int(tree.members[member]))
                made = _add_cut(cuts, MAX_CUTS, made, after, first, weight * plain(score))
    for number in range(made - MAX_CUTS):
        cuts[number] = cuts[MAX_CUTS + number]
    return made - MAX_CUTS


@lean_kernel
def _add_cut(cuts: Records, start: int, end: int, context: int, prefix: int, weight: float) -> int:
    """Add a cut to those from `start` to `end`, where its like may stand. Returns the new end."""
    for number in range(start, end):
        if cuts[number].context == context and cuts[number].prefix == prefix:
            cuts[number].weight += weight
            return end
    if end - start == MAX_CUTS:
        return end
    cuts[end].context, cuts[end].prefix, cuts[end].weight = context, prefix, weight
    return end + 1


@lean_kernel
def _settle(model: TextModel, pool: Pool, count: int, least_share: float) -> tuple[int, float]:
    """Shorten the cuts' contexts, and rescale them. Returns how many stay, and their mass."""
    tree, cuts, masses = model.tree, pool.open_cuts, pool.masses
    kept, total = 0, 0.0
    for number in range(count):
        context, prefix = int(cuts[number].context), int(cuts[number].prefix)
        first_unit, end_unit = int(model.unit_ranges[prefix, 0]), int(model.unit_ranges[prefix, 1])
        is_whole = tree.first_child[prefix] == tree.first_child[prefix + 1]
        if (
            is_whole
            and end_unit == first_unit + 1
            and (model.joins_units or tree.symbols[prefix] == GAP_BYTE)
        ):
            score, context = step(model.trie, context, first_unit)
            prefix, factor, mass = TOP, plain(score), 1.0
        else:
            context, factor, mass = prefix_mass(
                model.trie, pool.memo, context, first_unit, end_unit, prefix
            )
        weight = cuts[number].weight * factor
        total += weight * mass
        masses[kept] = mass
        kept = _add_cut(cuts, 0, kept, context, prefix, weight)
    if not 0 < total < math.inf:
        return 0, 0.0
    count, best, best_share = 0, 0, 0.0
    for number in range(kept):
        cuts[number].weight /= total
        share = cuts[number].weight * masses[number]
        if share > least_share:
            cuts[count] = cuts[number]
            best, best_share = (count, share) if share > best_share else (best, best_share)
            count += 1
    spare = MAX_CUTS
    cuts[spare] = cuts[best]
    cuts[best] = cuts[0]
    cuts[0] = cuts[spare]
    return count, total
