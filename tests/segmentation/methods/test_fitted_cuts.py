"""The `fitted` segmenter cuts each word as its trigram model finds likeliest."""

import json
import math
import random
from itertools import combinations

import numpy as np
import pytest

from corpora.support.errors import InputError
from segmentation.graphemes import Graphemes
from segmentation.methods.fitted.segmenter import FittedSegmenter
from segmentation.methods.fitted.trigrams import EDGE, estimate, follow
from segmentation.segmenter import morphs_at

GRAPHEMES = Graphemes(None, ())


@pytest.fixture(scope="module")
def fitted():
    chance = random.Random(0)
    morphs = ["a", "b", "c", "ab", "bc", "ca", "abc", "bb"]
    cut = [chance.choices(morphs, range(1, 9), k=chance.randint(1, 3)) for _ in range(300)]
    cuts = {
        "".join(word): tuple(len("".join(word[:n])) for n in range(1, len(word))) for word in cut
    }
    counts = {word: chance.randint(1, 9) for word in cuts} | dict.fromkeys("abc", 5)
    mask = np.array([at in cuts.get(word, ()) for word in counts for at in range(len(word))])
    return FittedSegmenter.fit(counts, mask, GRAPHEMES)


def test_each_state_of_the_model_sums_to_one(fitted):
    model = estimate(fitted.orders)
    for state in range(len(model.morph) + 1):
        costs = (follow(model, state, morph)[0] for morph in range(len(fitted.morphs)))
        assert sum(math.exp(-cost) for cost in costs) == pytest.approx(1)


def test_the_cut_is_the_cheapest_of_all_cuts(fitted):
    model, chance = estimate(fitted.orders), random.Random(1)

    def cost(word, cuts):
        total, state = 0, EDGE
        for morph in [*morphs_at(word, cuts), ""]:
            if morph not in fitted.morphs:
                return math.inf
            step, state = follow(model, state, fitted.morphs.index(morph))
            total += step
        return total

    words = ["".join(chance.choices("abc", k=chance.randint(1, 6))) for _ in range(100)]
    for word, cuts in zip(words, fitted.cuts(words), strict=True):
        every = (one for n in range(len(word)) for one in combinations(range(1, len(word)), n))
        assert cost(word, cuts) == pytest.approx(min(cost(word, one) for one in every))


def test_it_cuts_alike_when_loaded_and_refuses_edited_counts(fitted, tmp_path):
    words = ["abcabb", "xaby", "c"]
    fitted.save(tmp_path)
    assert FittedSegmenter.load(tmp_path, GRAPHEMES).cuts(words) == fitted.cuts(words)
    stored = json.loads((tmp_path / "fitted.json").read_text())
    stored["morphs"].pop()
    (tmp_path / "fitted.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="do not match"):
        FittedSegmenter.load(tmp_path, GRAPHEMES)
