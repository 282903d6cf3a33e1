"""Lattices from Kaldi's decoder, rescored by us and by the programs that `lmrescore.sh` runs."""

import numpy as np
import pytest

from lm_builder.export.targets import export_model
from lm_builder.recognition.rescoring.lattices import rescore_lattices
from segmentation.units.marking import STYLES
from tests.lm_builder.kaldi_tools import Monophones, needs_kaldi

SAID = ["_a kertben áll a ház_", "a bankokban laknak", "a házak_állnak", "a kertekkel lakik"]

pytestmark = needs_kaldi


def decoded(model, folder):
    export_model(model, "kaldi", folder / "old")
    recognizer, noise = Monophones(folder / "old", folder / "mono"), np.random.default_rng(0)
    clean = [recognizer.scores(said) / 15 for said in SAID * 3]
    heard = {f"u{n}": frames + noise.normal(0, 1, frames.shape) for n, frames in enumerate(clean)}
    recognizer.decode(heard, "--beam=12 --lattice-beam=3")
    return recognizer


def best_words(recognizer, marking, lattices):
    best = recognizer.run(f"{lattices} | lattice-best-path --lm-scale=1.5 ark:- ark,t:-")
    return {
        name: marking.rejoin_units([recognizer.words[int(label)] for label in labels]).words
        for name, *labels in map(str.split, best.splitlines())
    }


@pytest.mark.parametrize("style", STYLES)
def test_the_best_paths_are_kaldis(style, make_model, tmp_path):
    recognizer, model = decoded(make_model(style, order=1), tmp_path), make_model(style, order=4)
    export_model(model, "kaldi", tmp_path / "new")
    recognizer.run(
        "lattice-lmrescore --lm-scale=-1 ark:lattices.ark "
        "'fstproject --project_type=output lang/G.fst |' ark,t:../no-lm"
    )
    [backoff] = (label for label, word in recognizer.words.items() if word == "#0")
    composed = f"lattice-compose --phi-label={backoff} ark:../no-lm ../new/G.fst ark:-"
    theirs = best_words(recognizer, model.marking, composed)
    assert theirs != best_words(recognizer, model.marking, "cat lattices.ark")

    options = {"words": tmp_path / "old/words.txt", "output": tmp_path / "ours"}
    weights = {"lm_weight": 1.5, "first_pass_weight": 1.5}
    ours = rescore_lattices(model, tmp_path / "no-lm", output_format="kaldi", **options, **weights)
    assert {name: listed[0].words for name, listed in ours.items()} == theirs
    assert best_words(recognizer, model.marking, "cat ../ours") == theirs
    recognizer.run(f"{composed} | lattice-equivalent --delta=0.01 ark:- ark:../ours")


@pytest.mark.parametrize("style", ["left", "tag"])
def test_word_times_are_kaldis(style, make_model, tmp_path):
    model = make_model(style)
    recognizer = decoded(model, tmp_path)
    recognizer.run(
        "lattice-align-words-lexicon lang/phones/align_lexicon.int final.mdl ark:lattices.ark "
        "ark,t:../aligned"
    )
    options = {"words": tmp_path / "old/words.txt", "lm_weight": 0, "first_pass_weight": 1}
    rescore_lattices(
        model, tmp_path / "aligned", output=tmp_path / "ctm", output_format="ctm", **options
    )
    rows = [line.split() for line in recognizer.ctm().splitlines()]
    theirs = []
    for name in dict.fromkeys(row[0] for row in rows):
        units = [row for row in rows if row[0] == name]
        words, spans, _ = model.marking.rejoin_units([row[4] for row in units])
        for word, (first, end) in zip(words, spans, strict=True):
            seconds = sum(float(row[3]) for row in units[first:end])
            theirs.append([name, "1", f"{float(units[first][2]):.3f}", f"{seconds:.3f}", word])
    ours = (tmp_path / "ctm").read_text(encoding="utf-8").splitlines()
    assert [line.split()[:5] for line in ours] == theirs
