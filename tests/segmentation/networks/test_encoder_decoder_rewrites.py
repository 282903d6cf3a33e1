import math
import random
from collections import defaultdict
from itertools import count

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.training.batches import padded
from corpora.support.training.devices import seeded
from segmentation.networks.edits import FIRST_INSERTION, STOP, apply_edits, edits_between
from segmentation.networks.encoder import PADDING, SymbolTable
from segmentation.networks.model import EncoderDecoder
from segmentation.networks.network import EditNetwork
from segmentation.networks.search import beam_search
from segmentation.networks.settings import EncoderDecoderSettings

SMALL = EncoderDecoderSettings(width=24, decoder_width=24, epochs=6, ngram_buckets=0)


@pytest.fixture(scope="module")
def model():
    draw = random.Random(0)
    stems = ["".join(draw.choices("abdklmno", k=draw.randint(2, 6))) for _ in range(80)]
    pairs = [(stem + "ies", [*stem, "y", "<pl>"]) for stem in stems]
    pairs += [(stem + "y", [*stem, "y", "<sg>"]) for stem in stems]
    return EncoderDecoder.train(pairs, SMALL)


@given(st.text("abc", max_size=9), st.text("abcd", max_size=9))
def test_edits_write_the_target(source, target):
    insertions = defaultdict(count(FIRST_INSERTION).__next__)
    actions = edits_between(source, target, insertions)
    assert apply_edits(source, actions, list(insertions)) == tuple(target)


def test_new_stems_and_new_symbols_are_copied(model):
    best = [found[0].symbols for found in model.search(["moballies", "daಕby"])]
    assert best == [(*"mobally", "<pl>"), (*"daಕby", "<sg>")]


def test_outputs_are_distinct_ranked_and_survive_saving(model, tmp_path):
    sources = ["kalies", "", "o" * 40]
    results = model.search(sources, beam=6)
    for found in results:
        scores = [each.log_probability for each in found]
        assert len({each.symbols for each in found}) == len(found) > 1
        assert scores == sorted(scores, reverse=True) and sum(map(math.exp, scores)) < 1.0001
    model.save(tmp_path)
    assert EncoderDecoder.load(tmp_path).search(sources, beam=6) == results


@torch.no_grad()
def test_search_in_a_padded_batch_scores_as_training_does_alone():
    table = SymbolTable("abc")
    with seeded(0):
        network = EditNetwork(len(table), 6, SMALL.model_copy(update={"ngram_buckets": 50})).eval()
        network.encoder.ngrams.weight.normal_()
    rows = [table.encode("abcabca"), table.encode("ca")]
    actions, scores = beam_search(network, padded(rows, PADDING, "cpu"), 3, math.inf, 2)
    for row, hypotheses, totals in zip(rows, actions.tolist(), scores.tolist(), strict=True):
        for edits, total in zip(hypotheses, totals, strict=True):
            alone = torch.tensor([row]), torch.tensor([edits[: edits.index(STOP) + 1]])
            assert total == pytest.approx(-network.loss(*alone).item(), abs=1e-4)
