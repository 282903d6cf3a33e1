import contextlib
import json
import math
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lm_builder import InputError, Marking, load_model, run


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
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        load_model(folder)


def test_a_missing_file_is_named(models, tmp_path):
    folder = shutil.copytree(models[0], tmp_path / "model")
    (folder / "units.txt").unlink()
    with pytest.raises(InputError, match=r"units\.txt"):
        load_model(folder)


def test_a_marking_that_contradicts_the_folder_is_refused(models):
    with pytest.raises(InputError, match="its own segmenter and marking"):
        load_model(models[0], Marking("right"))
