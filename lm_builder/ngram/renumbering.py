"""The same model with its units numbered in another order."""

from collections.abc import Sequence

import numpy as np

from corpora.support.memory.limit import check_memory
from corpora.tokens import offsets_of
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import Level, parents_of

_BYTES_PER_NGRAM = 60


def renumbered(model: NgramModel, units: Sequence[str]) -> NgramModel:
    """The model over `units`, which are its own in any order."""
    if list(units) == list(model.units):
        return model
    check_memory(_BYTES_PER_NGRAM * model.ngrams, f"renumbering {model.ngrams:,} n-grams")
    numbers = {unit: number for number, unit in enumerate(units)}
    new_id = np.array([numbers[unit] for unit in model.units], np.int32)
    parents = np.zeros(len(units), np.int64)
    levels = []
    for length, level in enumerate(model.levels, 1):
        tokens = new_id[level.tokens]
        old_place = np.argsort(parents * len(units) + tokens)
        first_child, backoff = level.first_child, level.log10_backoff
        if length < model.order:
            new_place = np.empty_like(old_place)
            new_place[old_place] = np.arange(len(level))
            parents = new_place[parents_of(first_child)]
            first_child = offsets_of(np.diff(first_child)[old_place]).astype(np.int32)
            backoff = backoff[old_place]
        probability = level.log10_probability[old_place]
        levels.append(Level(tokens[old_place], first_child, probability, backoff))
    return NgramModel(units, levels)
