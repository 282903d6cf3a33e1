"""`build`, from the texts to the folder that it leaves."""

import json
import re
import shutil

import numpy as np
import pytest

from lm_builder import InputError, load_model, load_results, read_tokens, run
from lm_builder.pipeline.search.build import build
from segmentation.units.marking import Marking


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def built(build_small, tmp_path_factory):
    out = tmp_path_factory.mktemp("built") / "model"
    return out, build_small(out, size="6K")


def test_the_folder_is_the_best_model_and_fills_its_size(built, small):
    out, results = built
    best = results.best_row
    assert 0.9 * 6144 < (out / "ngrams.packed").stat().st_size == best.lm_bytes <= 6144
    measured = load_model(out).evaluate(small / "test.txt")
    assert measured.word_perplexity == pytest.approx(best.test.word_perplexity)
    assert load_results(out) == results
    assert {"method", "marking", "order", "finalists"} <= {one.question for one in results.search}
    assert "The path of the search" in (out / "report.html").read_text(encoding="utf-8")


def test_its_recipe_trains_the_same_model(built, tmp_path):
    out, _ = built
    (row,) = run(out / "recipe.yaml", tmp_path).rows
    assert (tmp_path / row.path / "ngrams.packed").read_bytes() == (
        out / "ngrams.packed"
    ).read_bytes()


def test_the_command_chooses_the_same_from_another_test_text(built, small, cli, tmp_path):
    (tmp_path / "test.txt").write_text("egészen más szöveg\nxilofon és whisky\n", encoding="utf-8")
    texts = small / "train.txt", "--dev", small / "dev.txt", "--test", tmp_path / "test.txt"
    shown = cli("build", *texts, "--language=hu", "--size=6K", "--jobs=2", "-o", tmp_path / "lm")
    assert built[1].best in shown.stdout
    assert load_results(tmp_path / "lm").search == built[1].search
    # The cache holds the training text, which must not travel with the model.
    assert (tmp_path / "lm.cache").is_dir()
    assert not list((tmp_path / "lm").rglob("corpus*"))


def test_building_again_keeps_the_users_work(built, build_small, small, tmp_path):
    out = shutil.copytree(built[0], tmp_path / "model")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="another text"):
        build_small(out, small / "test.txt")
    (out / "recipe.yaml").write_text("edited")
    with pytest.raises(InputError, match="your own or edited file"):
        build_small(out, size="6K")
    build_small(out, size="6K", overwrite=True)
    assert (out / "notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="no build wrote"):
        build_small(tmp_path)


def test_a_target_gets_an_export_that_it_loads_within_the_size(build_small, small, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    best = build_small(tmp_path, size="20K", target="kenlm").best_row
    binary = tmp_path / "export/lm.bin"
    assert 0.9 * 20480 < binary.stat().st_size == best.lm_bytes <= 20480
    assert kenlm.Model(str(binary)).order <= 6
    exported = load_model(binary, Marking(best.marking), tmp_path).evaluate(small / "dev.txt")
    assert exported.word_perplexity == pytest.approx(best.dev.word_perplexity, rel=0.2)


def test_a_decoder_of_pieces_gets_the_acoustic_models_own(build_small, small, tmp_path):
    letters = sorted(set(filter(str.isalpha, (small / "train.txt").read_text("utf-8").lower())))
    pieces = ["<blk>", "<unk>", "▁a", "▁az", "ek", "▁", *letters]
    tokens = tmp_path / "tokens.txt"
    tokens.write_text("".join(f"{piece} {n}\n" for n, piece in enumerate(pieces)), "utf-8")
    out = tmp_path / "lm"
    best = build_small(out, target="icefall", tokens=tokens, max_ngrams=2000).best_row
    assert set(load_model(out).units[3:]) == set(pieces[2:])
    assert json.loads((out / "export/export.json").read_text())["target"] == "icefall"
    assert run(out / "recipe.yaml", tmp_path / "again").best_row.test == best.test


def test_with_emissions_the_word_error_rate_decides(build_small, small, speak, tmp_path):
    tokens = tmp_path / "tokens.json"
    tokens.write_text(json.dumps(["<pad>", "|", *"aábcdeéfghiíjklmnoóöőprstuúüűvyz"]))
    said = {"u1": "a kis h[aá]z", "u2": "[oa]z nem volt", "u3": "[eé]s nem", "u4": "nem v[ao]lt"}
    np.savez(tmp_path / "dev.npz", **{n: speak(t, read_tokens(tokens)) for n, t in said.items()})
    (tmp_path / "ref").write_text("u1 a kis ház\nu2 az nem volt\nu3 és nem\nu4 nem volt\n", "utf-8")
    speech = {"dev_emissions": tmp_path / "dev.npz", "dev_reference": tmp_path / "ref"}
    results = build_small(tmp_path / "lm", size="6K", tokens=tokens, **speech)
    assert (results.chosen_by, results.failures) == ("wer", {})
    assert results.best_row.dev_wer == min(row.dev_wer for row in results.rows)
    assert results.best_row.dev_wer < results.acoustic_model.dev_wer == 0.4
    assert (tmp_path / "lm/plots/wer-size.svg").exists()


def test_raw_texts_in_memory_are_cleaned_and_mixed(build_small, small, tmp_path):
    lines = lines_of(small / "train.txt")
    web = [f"<p>{line} Ez 21 alma.</p>" for line in lines[100:200]]
    results = build_small(tmp_path, [lines[:100], web], raw=True, max_ngrams=1500)
    assert (len(results.corpus["sources"]), results.best_row.ngrams) == (2, 1500)
    assert not set("<>21") & set("".join(load_model(tmp_path).units[4:]).replace("<w>", ""))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "1M", "max_ngrams": 9}, "give one of them"),
        ({"size": "big"}, "not a size"),
        ({"size": 100}, "raise the budget"),
        ({"target": "kaldy"}, "kaldi"),
        ({"target": "nemo"}, "needs the acoustic model's --tokens"),
        ({"dev_emissions": "dev.npz"}, "go together"),
    ],
)
def test_what_cannot_be_built_is_refused(build_small, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        build_small(tmp_path / "lm", **options)
    assert not (tmp_path / "lm").exists()


def test_a_text_that_cannot_be_read_leaves_nothing(tmp_path):
    (tmp_path / "text.txt").write_bytes("jó\nkét ház\n".encode("latin2"))
    with pytest.raises(InputError, match="encoding"):
        build(tmp_path / "text.txt", tmp_path / "lm")
    assert list(tmp_path.iterdir()) == [tmp_path / "text.txt"]


def test_short_memory_lowers_the_number_of_ngrams(built, build_small, tmp_path, monkeypatch):
    from lm_builder.ngram.refit.budget import limits

    monkeypatch.setattr(limits, "_CANDIDATES_OF_A_SMALL_BUDGET", 0)
    monkeypatch.setattr(limits, "_BYTES_PER_CANDIDATE", 1 << 20)
    best = build_small(tmp_path / "lm", size="6K", memory="4G").best_row
    assert best.ngrams == 1100 < built[1].best_row.ngrams
    assert best.lm_bytes <= 6144
    assert run(tmp_path / "lm" / "recipe.yaml", tmp_path / "again").rows[0].ngrams == 1100


def test_a_candidate_that_does_not_fit_is_named(build_small, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("segmentation.methods.char.CharSettings.bytes_a_word_type", 1 << 30)
    build_small(tmp_path / "lm", max_ngrams=900, memory="4G", cache=tmp_path / "cache")
    assert re.search(r"Left out char_\S+: training a char segmenter .* needs \d+M", caplog.text)


def test_a_text_far_longer_than_the_sample_tries_a_second_marking(
    build_small, hungarian, tmp_path, monkeypatch
):
    monkeypatch.setattr("lm_builder.pipeline.search.rounds._FAR_MORE_UNITS", 1)
    results = build_small(tmp_path / "lm", hungarian / "train.txt", max_ngrams=30_000)
    rounds = [trial for trial in results.search if trial.question == "marking"]
    sampled = sorted(rounds[:4], key=lambda trial: trial.word_perplexity)
    markings = [[trial.name.split("_")[1] for trial in one] for one in (sampled[:2], rounds[4:])]
    assert markings[0] == markings[1]
    assert {trial.name for trial in rounds[4:]} <= {row.name for row in results.rows}
