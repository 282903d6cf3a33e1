"""The hotwords of one call, as a tree of their letters that says what each prefix earns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from corpora.tokens import Floats
from lm_builder.models.text_scorer.prefix_tree import TOP, PrefixTree, highest_below, prefix_tree
from lm_builder.recognition.hotwords import hotword_log_probability


class HotwordTree(NamedTuple):
    """Hotwords as the kernels take them, with weighted scores."""

    tree: PrefixTree
    scores: Floats
    look_ahead: Floats
    """For each node, what a hypothesis has been given on reaching it."""
    most_gain: float
    """The most by which one token can raise a score."""


def hotword_tree(hotwords: Mapping[str, float], lm_weight: float) -> HotwordTree:
    """A boost is paid letter by letter, since a first letter alone must not empty the beam."""
    spelled = [phrase.encode() for phrase in hotwords]
    tree, boosts = prefix_tree(spelled), np.array(list(hotwords.values()), np.float64)
    share = lm_weight * hotword_log_probability(len(hotwords))
    below = np.maximum(tree.spans[:, 2] - tree.spans[:, 0], 1)
    per_byte = highest_below(tree, np.maximum(boosts, 0) / list(map(len, spelled)))
    look_ahead = share + lm_weight * np.log(below)
    look_ahead[TOP] = 0
    depth, start, end = 0, TOP, TOP + 1
    while (start := end) < (end := tree.first_child[end]):
        depth += 1
        look_ahead[start:end] += depth * per_byte[start:end]
    return HotwordTree(tree, share + boosts, look_ahead, float(boosts.max(initial=0)))
