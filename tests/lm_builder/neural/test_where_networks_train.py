"""On several sources, in several processes, and on a GPU."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from corpora.tokens import TokenText
from lm_builder import load_results, run
from lm_builder.models.composites.augment import AugmentedSettings
from lm_builder.neural.histories import NeuralHistories


def test_training_ends_on_the_source_that_is_like_dev(lstm, units):
    """The larger source has the same words, with the suffix first."""
    backwards = [sentence[::-1] for sentence in units.train if sentence[-1] == "+ak"] * 4
    other = TokenText.from_sentences(backwards, units.train.vocabulary)
    own = units.train.select(np.arange(300))
    mixed = replace(units, train=TokenText.concatenate([other, own]))
    settings = lstm.settings.model_copy(update={"epochs": 3})
    alike, ending = (
        settings.train(given, {}).log10_probabilities(units.dev).sum()
        for given in (mixed, replace(mixed, sources={"other": other, "own": own}))
    )
    assert ending > alike + 0.2 * len(units.dev)


def test_a_whole_recipe_under_torchrun_gives_what_one_process_does(torchrun, recipe_for, tmp_path):
    network = {"embedding": 16, "width": 32, "epochs": 1, "dropout": 0, "device": "cpu"}
    models = [{"type": "lstm", **network}, {"type": "interpolate", "neural": network}]
    recipe = recipe_for({"type": "sentencepiece", "vocab_size": 200}, models=models)
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    torchrun("-m", "lm_builder", "run", "recipe.yaml", "--out", "two", cwd=tmp_path)
    two, one = (
        [row.test.word_perplexity for row in results.rows]
        for results in (load_results(tmp_path / "two"), run(recipe, tmp_path / "one"))
    )
    assert len(two) == 2
    assert two == pytest.approx(one, rel=0.02)


@pytest.mark.hardware
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("kind", ["lstm", "transformer"])
def test_a_gpu_learns_as_well_and_scores_as_a_cpu_does(kind, units, request):
    on_cpu = request.getfixturevalue(kind)
    model = on_cpu.settings.model_copy(update={"device": "cuda"}).train(units, {})
    scores = model.log10_probabilities(units.dev)
    assert scores.sum() == pytest.approx(on_cpu.log10_probabilities(units.dev).sum(), rel=0.02)
    first = NeuralHistories(model).step(np.zeros(1, np.int64), units.dev.ids[:1].astype(np.int64))
    assert first[0] == pytest.approx(scores[:1], abs=1e-5)
    augmented = AugmentedSettings(order=4).train(units, {"neural": model})
    assert augmented.log10_probabilities(units.dev).sum() == pytest.approx(scores.sum(), rel=0.1)
    model.network.cpu()
    np.testing.assert_allclose(model.log10_probabilities(units.dev), scores, atol=1e-5)
