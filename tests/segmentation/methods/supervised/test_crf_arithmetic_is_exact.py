from itertools import product

import numpy as np
import pycrfsuite
import pytest
import torch

from segmentation.methods.supervised.bilstm_crf.network import NO_TAG, log_likelihood
from segmentation.methods.supervised.crf_features import grapheme_features
from segmentation.methods.supervised.linear_chain import LinearChain
from segmentation.methods.supervised.tagging import (
    BEGIN,
    END,
    MIDDLE,
    SINGLE,
    best_tags,
    position_tags,
    start_probabilities,
)

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.normal(size=(8, 4)).astype(np.float32)
TRANSITIONS = RANDOM.normal(size=(4, 4)).astype(np.float32)
LENGTHS = [3, 1, 4]
SEQUENCES = np.split(SCORES, [3, 4])


def all_paths(scores):
    paths = np.array(list(product(range(4), repeat=len(scores))))
    totals = scores[np.arange(len(scores)), paths].sum(1)
    weights = np.exp(totals + TRANSITIONS[paths[:, :-1], paths[:, 1:]].sum(1))
    return paths, weights / weights.sum()


def test_decoding_equals_trying_every_path():
    enumerated = list(map(all_paths, SEQUENCES))
    starts = [chances @ np.isin(paths, [BEGIN, SINGLE]) for paths, chances in enumerated]
    best = [paths[chances.argmax()] for paths, chances in enumerated]
    found = start_probabilities(SCORES, TRANSITIONS, LENGTHS)
    assert found == pytest.approx(np.concatenate(starts), abs=1e-5)
    assert best_tags(SCORES, TRANSITIONS, LENGTHS).tolist() == np.concatenate(best).tolist()


def test_the_torch_likelihood_equals_trying_every_path():
    scores, tags, expected = torch.ones(3, 4, 4), torch.full((3, 4), NO_TAG), 0
    for row, sequence in enumerate(SEQUENCES):
        paths, chances = all_paths(sequence)
        scores[row, : len(sequence)] = torch.from_numpy(sequence)
        tags[row, : len(sequence)] = torch.from_numpy(paths[-2])
        expected += np.log(chances[-2])
    found = log_likelihood(scores, torch.from_numpy(TRANSITIONS), tags)
    assert found.item() == pytest.approx(expected, abs=1e-4)


def test_our_probabilities_equal_crfsuites(tmp_path):
    gold = {"házak": (3,), "a:b": (1, 2), "-->x": (3,), "fák": (2,), "kertek": (4,)}
    tags = [position_tags(word, cuts) for word, cuts in gold.items()]
    parameters = {"c2": 0.5, "max_iterations": 200}

    def items(word):
        columns = [[name + value for value in values] for name, values in grapheme_features([word])]
        return list(zip(*columns, strict=True))

    trainer = pycrfsuite.Trainer("lbfgs", parameters, verbose=False)
    for word, word_tags in zip(gold, tags, strict=True):
        trainer.append(items(word), list(map(str, word_tags)))
    trainer.train(str(tmp_path / "peer"))
    peer = pycrfsuite.Tagger()
    peer.open(str(tmp_path / "peer"))
    peer.set(items("kertak"))
    expected = [peer.marginal(str(BEGIN), at) + peer.marginal(str(SINGLE), at) for at in range(6)]

    chain = LinearChain.train(grapheme_features(list(gold)), tags, 4, "lbfgs", parameters)
    scores = chain.scores(grapheme_features(["kertak"]), 6)
    found = start_probabilities(scores, chain.transition_scores, [6])
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_gold_cut_inside_a_grapheme_is_passed_over():
    assert position_tags(["i", "g", "a", "zs", "á", "g"], (1, 4)) == [
        SINGLE,
        BEGIN,
        *[MIDDLE] * 3,
        END,
    ]


def test_features_see_case_and_vowels():
    features = dict(grapheme_features(["iNa"]))
    assert (features["letters[-1:2]"][1], features["shape[-1:2]"][1]) == ("ina", "vCv")
