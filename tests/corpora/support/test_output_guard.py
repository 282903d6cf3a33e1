import os
import sys
from pathlib import Path

import pytest

from corpora.support.errors import InputError
from corpora.support.outputs import check_output_file, check_outputs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model").mkdir()
    for name in ("model/units.txt", "text", "shared"):
        Path(name).touch()
    Path("model/linked").symlink_to("../shared")
    Path("soft").symlink_to("model")
    Path("loop").symlink_to("loop")
    os.link("text", "hard")


@pytest.mark.parametrize(
    ("outputs", "inputs", "message"),
    [
        (["model/../text"], ["text"], "is also an input"),
        (["hard"], ["text"], "is also an input"),
        (["soft/new/deep"], ["model"], "lies inside an input"),
        (["model/linked"], ["soft"], "lies inside an input"),
        (["shared"], ["model"], "is also an input, model/linked"),
        (["."], ["text"], "holds an input"),
        (["model/new", "soft/new"], [], "is also an output"),
        (["out", "out/report"], [], "holds an output"),
    ],
)
def test_clashes_are_refused_under_any_name(outputs, inputs, message):
    with pytest.raises(InputError, match=message):
        check_outputs(outputs, inputs)


def test_what_loses_nothing_passes():
    check_outputs(["text.new", "model2", "loop", None], ["text", "model", ["a line"], None])
    check_outputs(["-", "-", os.devnull, os.devnull], ["-", os.devnull])
    check_outputs(["."], ["text"], beside_inputs=True)
    with pytest.raises(InputError, match="is also an input"):
        check_outputs(["model"], ["model"], beside_inputs=True)


def test_a_file_that_the_shell_redirected_is_an_input(monkeypatch):
    with Path("text").open() as stream, pytest.raises(InputError, match="standard input"):
        monkeypatch.setattr(sys, "stdin", stream)
        check_outputs(["text"], ["-"])


def test_a_folder_is_no_place_for_a_file():
    with pytest.raises(InputError, match="this is a folder"):
        check_output_file("model", [])
