import json
import math
import platform
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.training import loop
from corpora.support.training.devices import seeded
from corpora.tokens import TokenText, offsets_of
from lm_builder.models.composites.interpolate import InterpolatedModel, InterpolateSettings
from lm_builder.models.registry import MODELS
from lm_builder.neural import products, sampling, scoring
from lm_builder.neural.loss import SMOOTHING, summed_loss
from lm_builder.neural.products import exact_product, quick_product
from lm_builder.neural.sequences import Sequences
from lm_builder.neural.settings import LstmSettings
from lm_builder.ngram.estimate.kneser_ney import estimate


@pytest.fixture(params=["lstm", "transformer"])
def neural(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def interpolated(units, lstm):
    return InterpolateSettings().train(units, {"neural": lstm, "ngram": estimate(units.train, 3)})


@pytest.fixture(params=["lstm", "transformer", "interpolated"])
def model(request):
    return request.getfixturevalue(request.param)


def random_text(model, lengths, seed=0):
    ids = np.random.default_rng(seed).integers(3, len(model.units), sum(lengths), np.int32)
    return TokenText(model.units, ids, offsets_of(lengths))


def scores_unit_by_unit(model, ids):
    state, scores = model.start(), []
    for unit in [*ids.tolist(), SENTENCE_END_ID]:
        score, state = model.advance(state, unit)
        scores.append(score)
    return scores


def test_it_comes_close_to_the_entropy_of_the_source(neural, units):
    entropy = len(units.dev) * math.log10(2 * 3) + units.dev_words * math.log10(8)
    total = -neural.log10_probabilities(units.dev).sum()
    assert 0.99 * entropy < total < 1.08 * entropy
    best = min(point["dev_word_perplexity"] for point in neural.summary()["learning_curve"])
    assert best == pytest.approx(10 ** (total / (units.dev_words + len(units.dev))))


def test_no_position_sees_the_future(model):
    text, other = random_text(model, [20]), random_text(model, [20], seed=1)
    scores = model.log10_probabilities(text)
    for shared in (1, 7, 19):
        ids = np.concatenate([text.ids[:shared], other.ids[shared:]])
        changed = model.log10_probabilities(replace(text, ids=ids))
        assert np.array_equal(changed[:shared], scores[:shared])
        assert not np.allclose(changed[shared:], scores[shared:])


def test_padding_and_batch_size_do_not_change_a_score(neural, monkeypatch):
    text = random_text(neural, [3, 0, 30, 1, 12, 12, 7])
    alone = [neural.log10_probabilities(text.select(np.array([i]))) for i in range(len(text))]
    for batch_tokens in (1, 30, 10_000):
        monkeypatch.setitem(scoring._BATCH_TOKENS, "cpu", batch_tokens)
        together = neural.log10_probabilities(text)
        np.testing.assert_allclose(together, np.concatenate(alone), atol=1e-5)


def test_the_scorer_with_state_agrees_with_whole_sentences(model):
    text = random_text(model, [30])
    expected = model.log10_probabilities(text)
    np.testing.assert_allclose(scores_unit_by_unit(model, text.ids), expected, atol=1e-5)


def test_a_sentence_longer_than_the_context_is_scored_whole(neural):
    text = random_text(neural, [2 * scoring._STRETCH + 5])
    sequences = Sequences.of(text)
    with torch.no_grad():
        features, _ = neural.network(torch.from_numpy(sequences.inputs)[None])
        every = neural.network.log_probabilities(features[0]).numpy() / math.log(10)
    expected = every[np.arange(len(every)), sequences.targets]
    np.testing.assert_allclose(neural.log10_probabilities(text), expected, atol=1e-4)


def test_long_sentences_are_trained_in_pieces_that_lose_no_unit(lstm):
    pieces = Sequences.of(random_text(lstm, [9, 0, 3, 4])).split(4)
    assert pieces.lengths.tolist() == [4, 4, 2, 1, 4, 4, 1]
    positions = pieces.positions(np.arange(7))
    assert positions[positions >= 0].tolist() == list(range(20))


def test_states_can_be_shared_and_give_distributions(model):
    state = model.advance(model.start(), 5)[1]
    before = model.next_log10_probabilities(state)
    assert model.advance(state, 6)[0] == pytest.approx(before[6])
    assert np.array_equal(model.next_log10_probabilities(state), before)
    assert (10**before).sum() == pytest.approx(1, abs=1e-5)
    assert before[SENTENCE_START_ID] < -90
    assert before[[UNKNOWN_ID, model.units.index("unseen")]].min() > -8
    with pytest.raises(IndexError):
        model.advance(state, -1)


def test_the_blockwise_loss_is_torchs_cross_entropy(lstm, monkeypatch):
    monkeypatch.setattr("lm_builder.neural.loss._CACHED_LOGITS", 1)
    network = lstm.network
    with seeded(0):
        features, targets = torch.randn(150, 16, requires_grad=True), torch.randint(2, 20, [150])
    logits = functional.linear(features, network.embedding.weight, network.bias)
    possible = logits.index_fill(1, torch.tensor(SENTENCE_START_ID), -math.inf)
    smoothing = logits.gather(1, targets[:, None]).sum() - logits.mean(1).sum()
    expected = functional.cross_entropy(possible, targets, reduction="sum") + SMOOTHING * smoothing
    found = summed_loss(network, features, targets)
    torch.testing.assert_close(found, expected)
    inputs = [features, network.embedding.weight, network.bias]
    torch.testing.assert_close(
        torch.autograd.grad(found, inputs), torch.autograd.grad(expected, inputs), atol=1e-4, rtol=0
    )


def test_the_loss_in_bfloat16_has_nearly_the_same_gradient(lstm):
    network = lstm.network
    with seeded(0):
        features, targets = torch.randn(150, 16, requires_grad=True), torch.randint(2, 20, [150])
    inputs = [features, network.embedding.weight, network.bias]
    exact = torch.autograd.grad(summed_loss(network, features, targets), inputs)
    with torch.autocast("cpu", torch.bfloat16):
        loss = summed_loss(network, features, targets)
    for found, expected in zip(torch.autograd.grad(loss, inputs), exact, strict=True):
        assert 0 < (found - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize(("product", "tolerance"), [(exact_product, 1e-4), (quick_product, 0.15)])
@torch.no_grad()
def test_the_samplers_reader_agrees_with_the_network(neural, product, tolerance):
    ids = torch.from_numpy(random_text(neural, [60]).ids).view(5, 12)
    read, state = neural.network.reader(product), None
    for column, expected in zip(ids.T, neural.network(ids)[0].unbind(1), strict=True):
        features, state = read(column, state)
        assert (features - expected).norm() < tolerance * expected.norm()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")
@pytest.mark.hardware
@pytest.mark.parametrize("changed", [None, lambda *_: torch.zeros(4, 4)], ids=["gone", "wrong"])
def test_products_are_exact_if_torchs_private_operator_changes(monkeypatch, changed):
    monkeypatch.setattr(
        products, "_has_integer_products", products._has_integer_products.__wrapped__
    )
    weights, bias = torch.linspace(-2, 3, 96).view(3, 32), torch.ones(3)
    exact = exact_product(weights, bias)(weights)
    assert not torch.equal(quick_product(weights, bias)(weights), exact)
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", changed)
    assert torch.equal(quick_product(weights, bias)(weights), exact)


def assert_drawn_from(model, samples):
    """Each of the commonest beginnings must go on as the model says."""
    sentences = [(*sentence, "</s>") for sentence in samples]
    for length in range(4):
        longer = [sentence for sentence in sentences if len(sentence) > length]
        for beginning, number in Counter(sentence[:length] for sentence in longer).most_common(8):
            state = model.start()
            for unit in beginning:
                state = model.advance(state, model.units.index(unit))[1]
            expected = number * 10 ** model.next_log10_probabilities(state)
            following = Counter(units[length] for units in longer if units[:length] == beginning)
            observed = np.array([following[unit] for unit in model.units])
            assert (np.abs(observed - expected) < 4 * np.sqrt(expected) + 2).all()
    assert samples.lengths.mean() == pytest.approx(4, abs=0.3)


def test_samples_follow_the_model_and_the_seed(model, monkeypatch):
    monkeypatch.setattr(sampling, "_GROUP", 8)
    monkeypatch.setattr("lm_builder.neural.loss._CACHED_LOGITS", 1)
    assert_drawn_from(
        model, model.sample(100 if isinstance(model, InterpolatedModel) else 10_000, 0)
    )
    assert list(model.sample(5, 1)) == list(model.sample(5, 1)) != list(model.sample(5, 2))
    assert len(model.sample(0, 0)) == 0


def test_a_sample_that_never_ends_is_cut_off(lstm, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SAMPLED_UNITS", 2)
    assert lstm.sample(20, 0).lengths.max() == 2


def test_interpolation_is_the_weighted_mean_with_the_best_weight(interpolated, units):
    neural = 10 ** interpolated.neural.log10_probabilities(units.dev)
    ngram = 10 ** interpolated.ngram.log10_probabilities(units.dev)

    def mixed(weight):
        return np.log10(weight * neural + (1 - weight) * ngram)

    found = interpolated.log10_probabilities(units.dev)
    np.testing.assert_allclose(found, mixed(interpolated.summary()["neural_weight"]))
    assert found.sum() > max(mixed(weight).sum() for weight in np.linspace(0, 1, 21)) - 0.5


def test_a_saved_model_scores_alike(model, units, tmp_path):
    model.save(tmp_path)
    settings = getattr(model, "settings", InterpolateSettings())
    loaded = settings.load(tmp_path, list(model.units))
    np.testing.assert_allclose(
        loaded.log10_probabilities(units.dev), model.log10_probabilities(units.dev), atol=1e-5
    )
    assert loaded.summary() == model.summary()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 8192, "layers": 48}, "different models"),
        ({"width": -1}, r"network\.json.*width.*restore"),
        ({"type": "gru"}, r"network\.json"),
    ],
)
def test_changed_settings_files_are_refused(lstm, tmp_path, change, message):
    lstm.save(tmp_path)
    stored = json.loads((tmp_path / "network.json").read_text())
    stored["settings"] |= change
    (tmp_path / "network.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        LstmSettings().load(tmp_path, lstm.units)


def test_a_model_from_a_gpu_loads_anywhere(lstm, tmp_path):
    lstm.save(tmp_path)
    path = tmp_path / "network.json"
    path.write_text(path.read_text().replace('"cpu"', '"cuda"'))
    assert LstmSettings(device="cuda").load(tmp_path, lstm.units).settings.device == "cuda"


def test_a_killed_training_resumes_to_the_same_model(neural, units, tmp_path, monkeypatch):
    resumable = replace(units, checkpoints=tmp_path)
    update, numbers = loop.MuonAdamW.update, []

    def update_and_die_once(optimizer, number, total):
        numbers.append(number)
        if len(numbers) == total // 2 + 3:
            raise KeyboardInterrupt
        update(optimizer, number, total)

    monkeypatch.setattr(loop.MuonAdamW, "update", update_and_die_once)
    with pytest.raises(KeyboardInterrupt):
        neural.settings.train(resumable, {})
    resumed = neural.settings.train(resumable, {})
    assert len(numbers) == numbers[-1] + 3
    assert resumed.summary() == neural.summary()
    assert all(map(torch.equal, resumed.network.parameters(), neural.network.parameters()))


def test_defaults_follow_the_corpus_and_yield_to_settings():
    tiny, large = (LstmSettings().for_corpus(tokens) for tokens in (20_000, 10**8))
    assert (tiny.size, large.size) == ("small", "large")
    assert tiny.epochs > large.epochs and tiny.batch_tokens < large.batch_tokens
    chosen = LstmSettings(size="large", layers=1, dropout=0).for_corpus(20_000)
    assert (chosen.width, chosen.layers, chosen.dropout) == (large.width, 1, 0)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"type": "transformer", "width": 100}, "multiple of 32"),
        ({"type": "transformer", "heads": 5}, "multiple of 10"),
        ({"type": "interpolate", "neural": {"widht": 8}}, "did you mean width"),
        ({"type": "augmented", "neural": {"type": "ngram"}}, "lstm"),
    ],
)
def test_bad_settings_are_refused_with_a_remedy(entry, message):
    with pytest.raises(InputError, match=message):
        MODELS.parse(entry)
