import atexit
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from corpora.support.errors import InputError
from corpora.support.training import loop
from corpora.support.training.batches import length_batches
from corpora.support.training.devices import choose_device, seeded
from corpora.support.training.loop import Task, fit
from corpora.support.training.optimizer import MuonAdamW, orthogonalized
from corpora.support.training.settings import TrainingSettings

SETTINGS = TrainingSettings(epochs=3, batch_tokens=40, learning_rate=0.03, device="cpu")


class Killed(Exception):
    pass


def copying_task(dropout=0.0):
    with seeded(1):
        model = nn.Sequential(nn.Linear(32, 32), nn.Dropout(dropout), nn.Linear(32, 32))
        data = torch.randn(101, 32)

    def loss(examples):
        return (model(data[examples]) - data[examples]).square().sum()

    # The long example makes a batch of one, which leaves a second process with nothing.
    lengths = [1, 2] * 50 + [60]
    return model, Task("copying", lengths, loss, lambda: loss(np.arange(20)).item())


def flat(model):
    return nn.utils.parameters_to_vector(model.parameters()).detach()


@given(st.lists(st.integers(0, 50), max_size=60), st.integers(1, 100), st.integers(0, 9))
def test_batches_hold_each_example_once_within_the_budget(lengths, tokens, seed):
    lengths = np.array(lengths, np.int64)
    batches = length_batches(lengths, tokens, np.random.default_rng(seed))
    assert sorted(example for batch in batches for example in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * lengths[batch].max() <= tokens for batch in batches)
    assert len(batches) == len(length_batches(lengths, tokens))


@pytest.mark.parametrize("shape", [(40, 120), (120, 40)])
def test_orthogonalising_keeps_directions_and_levels_singular_values(shape):
    with seeded(0):
        matrix = torch.randn(shape)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalized(matrix) @ right.T
    assert 0.6 < values.diagonal().min() < values.diagonal().max() < 1.25
    assert torch.allclose(values, values.diagonal().diag(), atol=1e-3)


def test_adamw_follows_the_textbook_with_warm_up_and_decay():
    model = nn.Linear(1, 1, bias=False)
    settings = TrainingSettings(learning_rate=0.1, warmup=0.5, weight_decay=0.2, clip_norm=100)
    optimizer = MuonAdamW(model, settings)
    expected, mean, squares = model.weight.item(), 0, 0
    for number, (gradient, share) in enumerate([(3, 1 / 2), (-1, 1), (2, 2 / 3), (1, 1 / 3)], 1):
        model.weight.grad = torch.tensor([[float(gradient)]])
        optimizer.update(number, 4)
        mean, squares = 0.9 * mean + 0.1 * gradient, 0.99 * squares + 0.01 * gradient**2
        update = mean / (1 - 0.9**number) / (squares / (1 - 0.99**number)) ** 0.5
        expected -= 0.1 * share * (update + 0.2 * expected)
        assert model.weight.item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_training_learns_and_leaves_the_callers_random_numbers_alone(optimizer):
    model, task = copying_task()
    before, random_state = task.dev_score(), torch.get_rng_state()
    curve = fit(model, task, SETTINGS.model_copy(update={"optimizer": optimizer, "epochs": 10}))
    assert len(curve) == 10
    assert curve[-1] < before / 4
    assert torch.equal(random_state, torch.get_rng_state())


def test_early_stopping_keeps_the_best_epoch():
    model, task = copying_task()
    scores, seen = iter([5.0, 3.0, 4.0, 3.5, 1.0]), []

    def dev_score():
        seen.append(flat(model))
        return next(scores)

    settings = SETTINGS.model_copy(update={"epochs": 9, "patience": 2})
    assert fit(model, replace(task, dev_score=dev_score), settings) == [5, 3, 4, 3.5]
    assert torch.equal(flat(model), seen[1])
    assert not model.training


@pytest.mark.parametrize("updates_before_kill", [2, 6, 9])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, updates_before_kill):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    calls = []

    def run(folder, most=None):
        model, task = copying_task(dropout=0.2)
        calls.clear()

        def loss(examples):
            if len(calls) == most:
                raise Killed
            calls.append(examples)
            return task.loss(examples)

        return fit(model, replace(task, loss=loss), SETTINGS, 7, folder), flat(model), len(calls)

    curve, weights, updates = run(None)
    with pytest.raises(Killed):
        run(tmp_path, updates_before_kill)
    resumed_curve, resumed_weights, resumed_updates = run(tmp_path)
    assert resumed_updates == updates - updates_before_kill
    assert resumed_curve == curve
    assert torch.equal(resumed_weights, weights)


def test_the_checkpoint_of_other_settings_is_not_resumed(tmp_path):
    fit(*copying_task(), SETTINGS, 0, tmp_path)
    other = SETTINGS.model_copy(update={"learning_rate": 0.01})
    assert fit(*copying_task(), other, 0, tmp_path) == fit(*copying_task(), other, 0)


def test_divergence_names_the_learning_rate():
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        fit(*copying_task(), SETTINGS.model_copy(update={"learning_rate": 1e30}))


@pytest.mark.hardware
@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_refused_with_a_remedy():
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="device: cpu"):
        choose_device("cuda")


def test_two_processes_train_what_one_does(torchrun, tmp_path):
    torchrun(__file__, tmp_path)
    model, task = copying_task()
    curve = fit(model, task, SETTINGS)
    first, second = (np.load(tmp_path / f"{rank}.npz") for rank in range(2))
    assert np.array_equal(first["weights"], second["weights"])
    assert np.array_equal(first["curve"], second["curve"])
    np.testing.assert_allclose(first["weights"], flat(model), atol=2e-3)
    np.testing.assert_allclose(first["curve"], curve, rtol=1e-3)
    # A group that outlives the exit handlers can abort the process, though only now and then.
    assert [(tmp_path / f"{rank}.group").read_text() for rank in range(2)] == ["None", "None"]
    assert max(first["examples"], second["examples"]) < 0.6 * SETTINGS.epochs * len(task.lengths)


def train_as_one_of_several_processes(folder):
    from corpora.support.training import ranks

    def note_what_is_left():
        Path(folder, f"{ranks.rank()}.group").write_text(repr(group()))

    atexit.register(note_what_is_left)
    group = weakref.ref(ranks.process_group())
    model, task = copying_task()
    sizes = []

    def loss(examples):
        sizes.append(len(examples))
        return task.loss(examples)

    curve = fit(model, replace(task, loss=loss, distributed=True), SETTINGS)
    np.savez(f"{folder}/{ranks.rank()}", weights=flat(model), curve=curve, examples=sum(sizes))
    ranks.barrier()


if __name__ == "__main__":
    train_as_one_of_several_processes(sys.argv[1])
