import math

import numpy as np
import pytest

from corpora.support.errors import InputError
from lm_builder.models.model import load_model
from lm_builder.pipeline.run import run
from lm_builder.recognition.rescore import rescore_nbest
from lm_builder.recognition.tuning import Weights, choose_weights
from segmentation.units.marking import STYLES, Marking

TEXT = [
    f"a {noun} {verb}" for noun in ("ház", "kert", "bank") for verb in ("áll", "lakik", "kitart")
]
TEXT = [f"{first} {second}" for first in TEXT for second in TEXT]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rescoring")
    (folder / "train.txt").write_text("\n".join(TEXT), encoding="utf-8")
    return folder


def recipe(folder, **more):
    return {
        "corpus": {"train": str(folder / "train.txt")},
        "segmenters": [{"type": "char"}],
        "models": [{"type": "ngram", "order": 4}],
        **more,
    }


@pytest.fixture(scope="module")
def model_path(folder):
    return folder / "run" / run(recipe(folder), folder / "run").rows[0].path


def best(reranked):
    return {name: " ".join(listed[0].words) for name, listed in reranked.items()}


@pytest.mark.parametrize("style", STYLES)
def test_lists_in_any_marking_are_ranked_by_the_weighted_sum(style, model_path, write):
    marking, model = Marking(style), load_model(model_path)
    marked = [
        " ".join(marking.sentence([marking.mark(["a"]), marking.mark(morphs)]))
        for morphs in (["ko", "rt"], ["ke", "rt"])
    ]
    nbest = write("nbest", f"u-1 {marked[0]}\nu-2 {marked[1]}\n")
    costs = write("costs", "u-2 -97.0\nu-1 -100\n")
    worse, better = model.score(["a kort", "a kert"]).log10_probability
    tie = 3 / (math.log(10) * (better - worse))
    for weight, words in ((0.99 * tie, "a kort"), (1.01 * tie, "a kert")):
        found = rescore_nbest(model, nbest, marking=marking, acoustic_costs=costs, lm_weight=weight)
        assert best(found) == {"u": words}


def test_a_bare_model_scores_the_units_as_they_are(make_model, write):
    nbest = write("nbest", "u-1 a ház ban\nu-2 a ház +ban\n")
    assert best(rescore_nbest(make_model(), nbest, marking=Marking())) == {"u": "a házban"}


def test_weights_tuned_on_dev_serve_the_other_utterances(cli, model_path, write):
    nbest = write(
        "nbest", "".join(f"{name}-1 a kort\n{name}-2 a kert\n{name}-3\n" for name in "xyz")
    )
    costs = write("costs", "".join(f"{name}-1 0\n{name}-2 50\n{name}-3 900\n" for name in "xyz"))
    assert best(rescore_nbest(load_model(model_path), nbest, acoustic_costs=costs))["z"] == "a kort"
    dev = write("dev", "x A kert.\ny a kert\n")
    tuned = cli("rescore", model_path, nbest, "--ac-cost", costs, "--dev-reference", dev)
    assert tuned.stdout == "x a kert\ny a kert\nz a kert\n"
    assert "Best on 2 dev utterances: --lm-weight" in tuned.stderr


@pytest.mark.parametrize(
    ("costs", "cause"), [("u-1 1\n", "no cost for 'u-2'"), ("u-1 1\nu-2 1,5\n", "line 2")]
)
def test_bad_costs_are_refused(costs, cause, model_path, write):
    nbest = write("nbest", "u-1 a\nu-2 b\n")
    with pytest.raises(InputError, match=cause):
        rescore_nbest(load_model(model_path), nbest, acoustic_costs=write("costs", costs))


def test_no_utterance_gets_weights_that_were_tuned_on_it():
    tuned_on = {}

    def tune(names):
        weights = Weights(len(tuned_on) + 1)
        tuned_on[weights] = set(names)
        return weights

    chosen = choose_weights(tune, list("abcde"), list("abcdef"))
    assert all(
        tuned_on[weights] and name not in tuned_on[weights] for name, weights in chosen.items()
    )
    assert tuned_on[chosen["f"]] == set("abcde")


def test_a_recipes_asr_section_adds_wer_to_the_row(folder, letters, speak, write, tmp_path):
    pytest.importorskip("kaldi_decoder")
    frames = speak("a k[oe]rt áll", letters)
    np.savez(tmp_path / "heard.npz", u1=frames, u2=frames)
    asr = {
        "emissions": str(tmp_path / "heard.npz"),
        "tokens": str(write("tokens.txt", "\n".join(letters.symbols))),
        "references": str(write("text", "u1 A kert áll.\nu2 a kert lakik\n")),
    }
    [row] = run(recipe(folder, asr=asr), folder / "run").rows
    assert (row.wer, row.asr["greedy_wer"], row.asr["words"]) == (1 / 6, 3 / 6, 6)
    assert row.asr["wer_interval"] == [0, 1 / 3]
