import contextlib
import json
import math
import shutil
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lm_builder import InputError, Marking, load_model, run
from lm_builder.models import parts


@pytest.fixture(scope="module")
def models(recipe_for, hungarian, tmp_path_factory):
    out = tmp_path_factory.mktemp("damaged")
    segmenters = (
        {"type": "word"},
        {"type": "morfessor"},
        {"type": "sentencepiece", "vocab_size": 99},
    )
    results = run(recipe_for(*segmenters, corpus={"train": str(hungarian / "dev.txt")}), out)
    return [out / row.path for row in results.rows]


@settings(max_examples=200)
@given(choice=st.data())
def test_damage_gives_a_score_or_a_clear_error(models, choice):
    folder = choice.draw(st.sampled_from(models))
    file = choice.draw(
        st.sampled_from(sorted(path for path in folder.rglob("*") if path.is_file()))
    )
    original = file.read_bytes()
    start = choice.draw(st.integers(0, len(original)))
    insert = choice.draw(
        st.sampled_from([b"", b"\n", b"\t", b"\xff", b"-", b"9" * 30, b"null", b'"', b"[]"])
    )
    length = choice.draw(st.sampled_from([0, 1, 5, len(original)]))
    file.write_bytes(original[:start] + insert + original[start + length :])
    try:
        with contextlib.suppress(InputError):
            assert math.isfinite(load_model(folder).score(["a házakban 漢"]).log10_probability[0])
    finally:
        file.write_bytes(original)


def test_a_later_format_asks_for_an_upgrade(models, tmp_path):
    folder = shutil.copytree(models[0], tmp_path / "model")
    stored = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps({**stored, "format_version": 99}))
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        load_model(folder)


def test_a_missing_file_is_named(models, tmp_path):
    folder = shutil.copytree(models[0], tmp_path / "model")
    (folder / "units.txt").unlink()
    with pytest.raises(InputError, match=r"units\.txt"):
        load_model(folder)


def test_a_marking_that_contradicts_the_folder_is_refused(models):
    with pytest.raises(InputError, match="its own segmenter and marking"):
        load_model(models[0], Marking("right"))


def halve(path):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[: len(lines) // 2]))


def swap_segmenter(folder, other):
    shutil.rmtree(folder / "segmenter")
    shutil.copytree(other / "segmenter", folder / "segmenter")


def edit_marking(folder):
    stored = json.loads((folder / "model.json").read_text("utf-8"))
    (folder / "model.json").write_text(json.dumps({**stored, "marking": "right"}))


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder, _: halve(folder / "segmenter/inventory.tsv"),
        lambda folder, _: edit_marking(folder),
        swap_segmenter,
        lambda folder, other: shutil.copy(other / "ngrams.bin", folder),
    ],
)
def test_a_cut_swapped_or_edited_part_is_refused(models, tmp_path, damage):
    folder = shutil.copytree(models[1], tmp_path / "model")
    damage(folder, models[2])
    with pytest.raises(InputError, match="damaged"):
        load_model(folder)


def test_a_large_part_is_checked_by_samples(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_HASHED_WHOLE_BYTES", 100)
    (tmp_path / "large").write_bytes(bytes(2 << 20))
    recorded = parts.describe_parts(tmp_path)
    assert recorded["large"].sampled_sha256
    parts.check_parts(tmp_path, recorded)
    (tmp_path / "large").write_bytes(bytes(1 << 20) + b"x" * 9000 + bytes((1 << 20) - 9000))
    with pytest.raises(InputError, match="damaged"):
        parts.check_parts(tmp_path, recorded)


def test_the_folder_names_its_texts_and_their_hashes(models, hungarian):
    sources = json.loads((models[0] / "model.json").read_text("utf-8"))["sources"]
    assert sources == [
        {"role": role, "name": name, "sha256": sha256((hungarian / name).read_bytes()).hexdigest()}
        for role, name in (("train", "dev.txt"), ("dev", "dev.txt"), ("test", "test.txt"))
    ]


def test_one_string_is_one_sentence(models):
    model = load_model(models[1])
    assert model.score("a ház").words.tolist() == [2]
