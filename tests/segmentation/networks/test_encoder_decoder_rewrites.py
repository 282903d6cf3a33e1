import json
import math
import random
from collections import defaultdict
from itertools import count

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from corpora.support.training.batches import FILLING, padded
from corpora.support.training.devices import seeded
from segmentation.networks.bilstm import BilstmEditNetwork
from segmentation.networks.edits import (
    COPY,
    FIRST_INSERTION,
    SKIP,
    STOP,
    apply_edits,
    edits_between,
)
from segmentation.networks.model import EncoderDecoder
from segmentation.networks.search import beam_search
from segmentation.networks.settings import EncoderDecoderSettings
from segmentation.networks.symbols import PADDING, SymbolTable
from segmentation.networks.transformer import TransformerEditNetwork

SMALL = {"width": 24, "decoder_width": 24, "epochs": 6, "ngram_buckets": 0}
NETWORKS = {"bilstm": BilstmEditNetwork, "transformer": TransformerEditNetwork}


@pytest.fixture(scope="module", params=NETWORKS)
def model(request):
    draw = random.Random(0)
    stems = ["".join(draw.choices("abdklmno", k=draw.randint(2, 6))) for _ in range(80)]
    pairs = [(stem + "ies", [*stem, "y", "<pl>"]) for stem in stems]
    pairs += [(stem + "y", [*stem, "y", "<sg>"]) for stem in stems]
    return EncoderDecoder.train(pairs, EncoderDecoderSettings(network=request.param, **SMALL))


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


@pytest.mark.hardware
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_gives_the_scores_of_a_cpu(model, tmp_path):
    model.save(tmp_path)
    sources = ["moballies", "kaly", "o" * 40]
    on_gpu, on_cpu = (
        [dict(found) for found in EncoderDecoder.load(tmp_path, device).search(sources, beam=3)]
        for device in ("cuda", "cpu")
    )
    for found, expected in zip(on_gpu, on_cpu, strict=True):
        assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_rows_of_filling_change_neither_the_loss_nor_its_gradient(name):
    settings = EncoderDecoderSettings(network=name, **SMALL)
    table = SymbolTable("ab")
    network = NETWORKS[name](len(table), 4, settings).eval()
    batch = padded([table.encode("ab"), [COPY, FIRST_INSERTION, SKIP, STOP]], FILLING, "cpu")
    results = []
    for rows in (0, 2):
        loss = network.loss(functional.pad(batch[:, None], (0, 3, 0, rows), value=FILLING))
        results.append((loss, torch.autograd.grad(loss, network.encoder.symbols.weight)))
    torch.testing.assert_close(*results)


def test_a_model_stored_without_a_network_is_a_bilstm(tmp_path):
    settings = EncoderDecoderSettings(network="bilstm", **SMALL)
    model = EncoderDecoder.train([("aab", "ab")], settings)
    model.save(tmp_path)
    path = tmp_path / "encoder-decoder.json"
    stored = json.loads(path.read_text())
    del stored["settings"]["network"], stored["settings"]["decoder_layers"]
    path.write_text(json.dumps(stored))
    assert EncoderDecoder.load(tmp_path).search(["aba"], 3) == model.search(["aba"], 3)


def test_each_network_has_its_own_defaults_and_given_values_win():
    assert EncoderDecoderSettings().layers == 3
    bilstm = EncoderDecoderSettings(network="bilstm", dropout=0.1)
    assert (bilstm.layers, bilstm.learning_rate, bilstm.dropout) == (1, 0.01, 0.1)
    assert bilstm.model_fields_set == {"network", "dropout"}


@pytest.mark.parametrize("name", NETWORKS)
@torch.no_grad()
def test_search_in_a_padded_batch_scores_as_training_does_alone(name):
    table = SymbolTable("abc")
    settings = EncoderDecoderSettings(
        network=name, width=10, decoder_width=7, decoder_layers=2, ngram_buckets=50
    )
    with seeded(0):
        network = NETWORKS[name](len(table), 6, settings).eval()
        # With random biases the Transformer looks as far as it can, and one source is longer.
        for key, weights in network.named_parameters():
            if key.endswith(("ngrams.weight", "biases")):
                weights.normal_()
    rows = [table.encode("abcabca"), table.encode("ca"), table.encode("abbca" * 8)]
    actions, scores = beam_search(network, padded(rows, PADDING, "cpu"), 3, math.inf, 2)
    for row, hypotheses, totals in zip(rows, actions.tolist(), scores.tolist(), strict=True):
        for edits, total in zip(hypotheses, totals, strict=True):
            alone = padded([row, edits[: edits.index(STOP) + 1]], FILLING, "cpu")[:, None]
            assert total == pytest.approx(-network.loss(alone).item(), abs=1e-4)
