import numpy as np
import pytest

from lm_builder.pipeline.run import run
from lm_builder.recognition.tuning import Weights, choose_weights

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
    frames = speak("a k[oe]rt áll", letters)
    np.savez(tmp_path / "heard.npz", u1=frames, u2=frames)
    asr = {
        "emissions": str(tmp_path / "heard.npz"),
        "tokens": str(write("tokens.txt", "\n".join(letters.symbols))),
        "references": str(write("text", "u1 A kert áll.\nu2 a kert lakik\n")),
    }
    [row] = run(recipe(folder, asr=asr), folder / "run").rows
    assert (row.wer, row.asr["greedy_wer"], row.asr["words"]) == (1 / 6, 3 / 6, 6)
    assert row.asr["wer_interval"] == pytest.approx(
        [0, 0.5635], abs=1e-4
    )  # Wilson's bound for 1 of 6.
