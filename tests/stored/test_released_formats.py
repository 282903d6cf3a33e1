"""What an earlier release stored still opens, and gives the figures that it recorded."""

import tarfile
from pathlib import Path

import pytest

from lm_builder import Tagger, Weights, export_model, load_model, load_results
from lm_builder.recognition.saved_weights import saved_weights


@pytest.fixture(scope="module", params=[1, 2])
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored") / str(request.param)
    with tarfile.open(Path(__file__).with_name(f"version-{request.param}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(("name", "rows"), [("segmenters", (9, 11)), ("models", (4, 5))])
def test_models_score_as_their_results_say(stored, name, rows):
    results = load_results(stored / name)
    found = [
        load_model(stored / name / row.path).evaluate(stored / "test.txt") for row in results.rows
    ]
    assert len(found) == rows[int(stored.name) - 1]
    assert [measures.log10_probability for measures in found] == pytest.approx(
        [row.test.log10_probability for row in results.rows], rel=1e-5
    )


def test_an_export_can_be_renewed(stored):
    model = load_model(stored / "models" / load_results(stored / "models").rows[0].path)
    assert "lm.arpa" in export_model(model, "arpa", stored / "export").files


def test_tuned_weights_are_kept(stored):
    model = load_model(stored / "models" / load_results(stored / "models").rows[0].path)
    assert saved_weights(model, "acoustic") == (None if stored.name == "1" else Weights(0.7, 0.2))


def test_a_tagger_tags(stored):
    assert Tagger.load(stored / "tagger").tag(["A", "vár", "áll"]) == ["DET", "NOUN", "VERB"]
