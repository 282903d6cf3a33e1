import math
import shutil
from itertools import pairwise

import numpy as np
import pytest

from lm_builder import Decoder, InputError, Weights, load_model, run
from lm_builder.neural.histories import NeuralHistories
from lm_builder.recognition.rescoring import text_costs
from lm_builder.recognition.search.decoding import Decoding
from lm_builder.recognition.search.revision import Stretch, retimed
from lm_builder.recognition.transcripts.timed import TimedWord

# The ending follows the first word, which is further back than the first pass can see.
SENTENCES = [
    f"{who} a {where} {verb}"
    for where in ("kertben", "házban")
    for who, verb in (("ti", "laknak"), ("te", "laktál"))
]
SAID, HEARD = "te a kertben laktál", "te a kertben lak[nt][aá][kl]"
NETWORK = {"embedding": 16, "width": 48, "epochs": 30, "dropout": 0, "weight_decay": 0}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("passes")
    text = folder / "text.txt"
    text.write_text("\n".join(SENTENCES * 60 + SENTENCES[::2] * 20), encoding="utf-8")
    recipe = {
        "corpus": dict.fromkeys(("train", "dev", "test"), str(text)),
        "segmenters": [{"type": "char"}],
        "marking": "tag",
        "models": [
            {"type": "ngram", "order": 4},
            {"type": "lstm", **NETWORK},
            {"type": "interpolate", "neural": NETWORK},
        ],
    }
    return [folder / row.path for row in run(recipe, folder).rows]


@pytest.mark.parametrize("kind", [0, 1, 2])
def test_costs_are_the_models_scores(kind, models, monkeypatch):
    monkeypatch.setattr(text_costs, "_UNITS_AT_ONCE", 50)
    model, texts = load_model(models[kind]), [*SENTENCES, "", "A Ház!", "te xyz a", SENTENCES[0]]
    expected = -math.log(10) * model.score(texts).log10_probability
    assert text_costs.TextCosts(model)(texts) == pytest.approx(expected, abs=1e-3)


def test_a_shared_prefix_is_read_once(models, monkeypatch):
    read, rows = NeuralHistories._read_histories, []
    monkeypatch.setattr(
        NeuralHistories, "_read_histories", lambda self, some: rows.extend(some) or read(self, some)
    )
    texts = ["a kertben", "a kertbe", "a kert"]
    text_costs.TextCosts(load_model(models[1]))(texts)
    assert len(rows) == 1 + len({f" {text} "[:end] for text in texts for end in range(1, 12)})


def test_it_mends_what_the_first_pass_cannot_see(models, letters, speak):
    frames = speak(HEARD, letters)
    first, both = Decoder(models[0], letters), Decoder(models[0], letters, second_pass=models[1])
    before, after = first.decode(frames), both.decode(frames)
    assert (before.text, after.text) == ("te a kertben laknak", SAID)
    assert after.words[:3] == before.words[:3]
    assert after.words[3][1:3] == pytest.approx(before.words[3][1:3])
    assert both.decode(frames, Weights(0.8, 0.5, None, 1.5, 0.0)) == before
    assert both.decode_batch({"a": frames, "b": frames[:0]})["a"] == after
    listed = both.nbest(frames, size=2)
    costs = [both.weights.cost(one.acoustic_cost, one.lm_cost, one.words) for one in listed]
    assert listed[0].words == SAID.split() and costs == sorted(costs) and len(costs) == 2
    with pytest.raises(InputError, match="whole utterances"):
        both.stream()


def test_a_hotword_keeps_its_credit(models, letters, speak):
    decoder = Decoder(models[0], letters, second_pass=models[1])
    assert decoder.decode(speak(HEARD, letters), hotwords={"laknak": 15}).text.endswith("laknak")


def test_a_long_recording_is_revised_all_along(models, letters, speak):
    pause = speak([(letters.symbols[letters.blank],)] * 9, letters)
    frames = np.concatenate([speak(f"{HEARD} ", letters), pause] * 30)
    decoder = Decoder(models[0], letters, second_pass=models[1])
    words = decoder.decode(frames, Weights(0.2, 0, None, 0.3, 1.0)).words
    assert [one.word for one in words if "lak" not in one.word] == SAID.split()[:3] * 30
    assert all(one.start < one.end <= other.start + 1e-9 for one, other in pairwise(words))
    thirds = [[one.word for one in words[start : start + 40]] for start in (0, 40, 80)]
    assert all("laktál" in third for third in thirds)


def test_new_words_share_the_time_of_the_old():
    old = [TimedWord("a", 1, 2, 0.9), TimedWord("házban", 3, 6, 0.8), TimedWord("is", 7, 8, 0.7)]
    new = list(retimed(Stretch(0, 9, old), ["te", "a", "há", "zban", "is"]))
    assert [word[:3] for word in new] == [
        ("te", 0, 1), ("a", 1, 2), ("há", 3, 4), ("zban", 4, 6), ("is", 7, 8)
    ]  # fmt: skip


def test_its_weight_is_tuned_and_saved_apart(models, letters, speak, tmp_path):
    model = shutil.copytree(models[0], tmp_path / "model")
    said = {"a": SAID, "b": SAID, "c": SAID, "d": SAID}
    emissions = dict.fromkeys(said, speak(HEARD, letters))
    decoding = Decoding(
        model, emissions, letters, dev_reference=said, second_pass=models[1], save_weights=True
    )
    assert {" ".join(words) for _, words in decoding.best()} == {SAID}
    assert Decoder(model, letters, second_pass=models[1]).weights == decoding.dev_weights
    assert Decoder(model, letters).weights.second_pass_weight is None
    assert Decoder(model, letters, second_pass=models[2]).weights != decoding.dev_weights


def test_the_command(cli, models, letters, speak, tmp_path, write):
    np.savez(tmp_path / "frames.npz", one=speak(HEARD, letters))
    command = "decode", models[0], tmp_path / "frames.npz", "--tokens"
    command += (write("tokens.txt", "\n".join(letters.symbols)),)
    assert cli(*command, "--second-pass", models[1]).stdout == f"one {SAID}\n"
    assert "add --second-pass" in cli(*command, "--second-pass-weight", 1, status=2).stderr
