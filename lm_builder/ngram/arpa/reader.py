"""Reading ARPA."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from corpora.lines import read_lines, split_tokens
from corpora.tokens import numbering, offsets_of
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import NEVER, Level


def read_arpa(path: Path, units: Sequence[str] | None = None) -> NgramModel:
    """Read a model; `units` sets the order of ids."""
    index, sections = numbering(), []
    for unit in units or ():
        index[unit]
    for _, line in read_lines(path):
        fields = split_tokens(line.replace("<UNK>", "<unk>"))
        if len(fields) == 1 and line.strip().endswith("-grams:"):
            sections.append({})
        elif len(fields) > 1 and (order := len(sections)):
            gram = tuple(index[unit] for unit in fields[1 : order + 1])
            sections[-1][gram] = (float(fields[0]), float([*fields, 0][order + 1]))
    sections[0] = {(i,): (NEVER, 0) for i in range(len(index))} | sections[0]
    sections[0][(1,)] = (NEVER, sections[0][(1,)][1])
    levels = []
    for order, section in enumerate(sections, 1):
        grams = sorted(section)
        first_child, backoff = [], []
        if order < len(sections):
            node = {gram: i for i, gram in enumerate(grams)}
            parents = np.array([node[gram[:-1]] for gram in sections[order]], np.int64)
            first_child = offsets_of(np.bincount(parents, minlength=len(grams)))
            backoff = [section[gram][1] for gram in grams]
        weights = [section[gram][0] for gram in grams]
        levels.append(Level([gram[-1] for gram in grams], first_child, weights, backoff))
    return NgramModel(units or list(index), levels)
