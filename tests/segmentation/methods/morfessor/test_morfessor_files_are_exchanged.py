import gzip
import json
import pickle
import unicodedata
from contextlib import suppress

import morfessor
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corpora.support.errors import InputError
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.settings import MorfessorSettings

CLEAN = "# A comment\n3 ház + ak\n2 kert + ben\n1 c + + + +\n"
WORDS = ["házben", "kertak", "c++"]
MORPHS = [["ház", "ben"], ["kert", "ak"], ["c", "+", "+"]]
reusing_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n").rstrip(),
        unicodedata.normalize("NFD", CLEAN).upper(),
        CLEAN.replace("3 ", "3\t"),
        "3 ház/STM + ak/SUF\n2 kert/STM + ben/SUF\n1 c/ZZZ + +/SUF + +/SUF\n",
    ],
)
def test_a_segmentation_file_is_read_however_it_was_saved(train, morphs, tmp_path, text):
    path = tmp_path / "model.txt.gz"
    path.write_bytes(gzip.compress(text.encode()))
    assert morphs(train({}, path=path), WORDS) == MORPHS


def test_our_own_file_gives_the_same_segmenter(hungarian, train, tmp_path):
    segmenter = train(hungarian, dampening="log")
    segmenter.save(tmp_path)
    words = list(hungarian)
    assert train({}, path=tmp_path / "segmentation.txt").cuts(words) == segmenter.cuts(words)


def test_a_file_can_be_cut_down_to_a_size(hungarian, train, morphs, tmp_path):
    train(hungarian).save(tmp_path)
    segmenter = train(hungarian, path=tmp_path / "segmentation.txt", vocab_size=200)
    assert 190 <= len({m for word in morphs(segmenter, hungarian) for m in word}) <= 200


@pytest.mark.parametrize(
    "line",
    ["ház + ak", "0 ház", "3 ház ak", "3 ház +", "-1 ház", "9" * 13 + " a", "1 " + "a" * 1001],
)
def test_a_bad_line_is_named(train, tmp_path, line):
    (tmp_path / "model.txt").write_text(f"1 kert\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=r"model\.txt, line 2: "):
        train({}, path=tmp_path / "model.txt")


def test_a_binary_model_is_refused_with_advice_that_works(train, morphs, tmp_path, monkeypatch):
    model = morfessor.BaselineModel()
    model.load_segmentations([(3, "házak", ["ház", "ak"])])
    binary, text = tmp_path / "model.bin", tmp_path / "segmentation.txt"
    morfessor.MorfessorIO().write_binary_model_file(str(binary), model)
    with monkeypatch.context() as patch:
        patch.setattr(pickle, "load", pytest.fail)
        patch.setattr(pickle, "loads", pytest.fail)
        with pytest.raises(InputError, match=r"morfessor -l MODEL -S segmentation\.txt"):
            train({}, path=binary)
    monkeypatch.setattr("logging.root.handlers", [])
    monkeypatch.setattr("logging.root.level", 30)
    arguments = ["-l", str(binary), "-S", str(text), "-e", "utf-8"]
    morfessor.main(morfessor.get_default_argparser().parse_args(arguments))
    assert morphs(train({}, path=text), ["házak"]) == [["ház", "ak"]]


@reusing_folder
@given(content=st.binary(max_size=20) | st.text("12 +#aá/\t\n\xad", max_size=20).map(str.encode))
def test_a_damaged_file_is_read_or_refused(train, morphs, tmp_path, content):
    (tmp_path / "model.txt").write_bytes(b"1 " + content)
    with suppress(InputError):
        assert "".join(morphs(train({}, path=tmp_path / "model.txt"), ["aá"])[0]) == "aá"


def test_a_saved_segmenter_loads_and_saves_unchanged(hungarian, train, tmp_path):
    segmenter, words = train(hungarian, categories=True), list(hungarian)
    segmenter.save(tmp_path)
    loaded = MorfessorSettings().load(tmp_path, Graphemes("hu"))
    assert (loaded.cuts(words), loaded.labels(words)) == (
        segmenter.cuts(words),
        segmenter.labels(words),
    )
    (copy := tmp_path / "copy").mkdir()
    loaded.save(copy)
    for name in ("morfessor.json", "segmentation.txt"):
        assert (copy / name).read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        {"morphs": ["ház"]},
        {"morphs": ["", "ak"]},
        {"emissions": []},
        {"emissions": [[1.0, float("nan")]]},
        {"emissions": [[1.0, 1.0]] * 3},
        {"transitions": [[0.0]]},
        {"fixed": {"ház": [3]}},
        {"fixed": {"ház": [-1]}},
        {"format_version": 99},
    ],
)
def test_a_damaged_lexicon_is_refused(train, tmp_path, damage):
    train({"ház": 1, "ak": 1}, corpus_weight=100).save(tmp_path)
    path = tmp_path / "morfessor.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | damage))
    with pytest.raises(InputError, match=r"morfessor\.json"):
        MorfessorSettings().load(tmp_path, Graphemes())
