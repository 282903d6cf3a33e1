"""The supervised and entropy methods, on an invented language with known morphs."""

import json
import random
import shutil
from itertools import product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.support.errors import InputError
from lm_builder.models.standalone_segmenter import train_segmenter
from segmentation.gold.scores import evaluate_segmenter
from segmentation.trained import TrainedSegmenter

SMALL = {"width": 24, "epochs": 6}
METHODS = {
    "crf": {},
    "bilstm-crf": SMALL,
    "seq2seq": {**SMALL, "decoder_width": 24},
    "seq2seq bilstm": {**SMALL, "decoder_width": 24, "network": "bilstm"},
    "entropy": {**SMALL, "epochs": 25},
}


def train(name, *arguments, **options):
    return train_segmenter(name.split()[0], *arguments, **options, **METHODS[name])


def gold_lines(stems):
    for prefix, stem, suffix in product(["u", "ngi", "ba"], stems, ["ile", "wa"]):
        surface = f"{prefix}[S]{stem}[V]{suffix}[T]"
        canonical = surface.replace("wa[T]", "iwa[T]")
        yield f"{prefix}{stem}{suffix} | {prefix}-{stem}-{suffix} | {surface} | {canonical}\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    stems = list(map("".join, product(["d", "f", "k", "sz", "t"], "aeo", ["m", "p", "r", "cs"])))
    random.Random(0).shuffle(stems)
    for name, part in {"train": stems[:40], "dev": stems[40:45], "test": stems[45:]}.items():
        (folder / name).write_text("".join(gold_lines(part)))
    (folder / "text").write_text("\n".join(line.split()[0] for line in gold_lines(stems[:40])))
    return folder


@pytest.fixture(scope="module", params=METHODS)
def saved(request, folder):
    method = request.param
    if method == "entropy":
        trained = train(method, folder / "text", "hu")
    else:
        trained = train(method, folder / "train", "hu", dev=folder / "dev")
    trained.save(folder / method)
    return folder / method


@pytest.fixture(scope="module")
def trained(saved):
    return TrainedSegmenter.load(saved)


def test_words_with_new_stems_are_segmented(trained, folder):
    scores, method = evaluate_segmenter(trained, folder / "test"), trained.settings.type
    # Cutting at every grapheme scores about 0.5.
    assert scores.boundary_f1 > (0.65 if method == "entropy" else 0.97)
    if method == "seq2seq":
        assert scores.canonical_accuracy > 0.95
    elif method != "entropy":
        assert scores.label_accuracy > 0.95


@settings(max_examples=12)
@given(st.lists(st.text("ubaszcwile+% Ä\u0301ಕಿ", min_size=1, max_size=14), max_size=5))
def test_cuts_fall_between_graphemes_whatever_the_batch(trained, words):
    cuts = trained.segmenter.cuts(words)
    assert cuts == [trained.cuts([word])[0] for word in words]
    for word, found in zip(words, cuts, strict=True):
        assert found == tuple(cut for cut in trained.graphemes.boundaries(word) if cut in found)
    if labels := trained.segmenter.labels(words):
        assert [len(each) - 1 for each in labels] == list(map(len, cuts))


@pytest.mark.hardware
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_gives_the_cuts_of_a_cpu(trained, saved, folder, monkeypatch):
    words = [line.split()[0] for line in (folder / "test").read_text().splitlines()]
    on_gpu = trained.cuts(words)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert TrainedSegmenter.load(saved).cuts(words) == on_gpu


def test_the_longest_allowed_word_is_cut(trained):
    assert trained.cuts(["ubadamile" * 111])[0]


def test_damaged_files_are_refused(saved, tmp_path):
    own = [path for path in saved.iterdir() if path.stem not in ("segmenter", "inventory")]
    assert own
    for path in own:
        content = path.read_bytes()
        for damaged in (b"", content[: len(content) // 2], content.replace(b"[", b"[[],", 1)):
            shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
            (tmp_path / path.name).write_bytes(damaged)
            with pytest.raises(InputError, match=path.name):
                TrainedSegmenter.load(tmp_path)


def test_a_crf_whose_parts_do_not_fit_is_refused(folder, tmp_path):
    train_segmenter("crf", folder / "dev").save(tmp_path)
    model = json.loads((tmp_path / "crf.json").read_text())
    stray_tag = {**model["cutter"], "features": {"letters[0:1]": {"a": [[4, 1.0]]}}}
    for change in ({"labels": ["S"]}, {"cutter": stray_tag}):
        (tmp_path / "crf.json").write_text(json.dumps({**model, **change}))
        with pytest.raises(InputError, match="tags"):
            TrainedSegmenter.load(tmp_path)


@pytest.mark.parametrize("method", METHODS)
def test_one_letter_is_enough_to_train_on(method, tmp_path):
    (tmp_path / "gold").write_text("a\ta\n")
    trained = train(method, tmp_path / "gold")
    assert trained.cuts(["a"]) == [()]
    assert trained.segmenter.labels(["a"]) is None


def test_the_threshold_rule_counts_bits(folder):
    def cuts(bits):
        options = {"rule": "threshold", "threshold": bits, "epochs": 1, "width": 8}
        return train_segmenter("entropy", folder / "text", **options).cuts(["udamile"])[0]

    assert len(cuts(0)) == 6 > len(cuts(None)) > len(cuts(20)) == 0


def test_a_dev_file_with_no_new_word_is_refused(folder):
    with pytest.raises(InputError, match="all its words are in `annotations`"):
        train_segmenter("crf", folder / "train", dev=folder / "train")


def test_vocab_size_cuts_rare_stems_and_the_scores_see_it(folder):
    trained = train_segmenter("crf", folder / "text", annotations=folder / "train", vocab_size=30)
    scores = evaluate_segmenter(trained, folder / "test")
    assert {"ngi", "ile"} <= trained.inventory.morphs and len(trained.inventory.morphs) <= 30
    assert scores.boundary_precision < 0.7 < scores.boundary_recall
    assert scores.label_accuracy == pytest.approx(2 / 3, abs=0.05)


def test_the_eval_command(cli, folder, tmp_path):
    train_segmenter("crf", folder / "train").save(tmp_path)
    scores = json.loads(cli("segmenter", "eval", tmp_path, folder / "train", "--json").stdout)
    assert scores["boundary_f1"] == scores["morph_f1"] == scores["word_accuracy"] == 1
    (folder / "other").write_text("udamile\tudam ile\n")
    report = " ".join(cli("segmenter", "eval", tmp_path, folder / "other").stdout.split())
    assert "boundary F1 66.67%" in report and "1 extra cut in u dam as in u dam ile" in report
