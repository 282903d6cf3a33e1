import json
import os
import signal
import subprocess
import sys

import pytest

import lm_builder
from lm_builder.cli.app import COMMANDS
from lm_builder.cli.options import marking_of


@pytest.mark.parametrize("arguments", [["--help"], ["rejoin"]])
def test_light_commands_load_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "lm_builder", *arguments]
    done = subprocess.run(
        command, input="ház +ak\n", capture_output=True, encoding="utf-8", check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "torch", "numpy", "matplotlib"}
    assert done.stdout == "házak\n" or all(f"  {name} " in done.stdout for name in COMMANDS)


def test_every_public_name_can_be_imported():
    assert all(getattr(lm_builder, name).__doc__ for name in lm_builder.__all__)


def test_single_commands_give_a_recipes_figure(cli, hungarian, recipe_for, tmp_path):
    row = lm_builder.run(recipe_for({"type": "morfessor"}, marking="both"), tmp_path).best_row
    train, test, marking = hungarian / "train.txt", hungarian / "test.txt", ("--marking", "both")
    cli("segmenter", "train", "morfessor", train, "-o", "seg", "--language", "hu", cwd=tmp_path)
    units = cli("segment", "seg", train, *marking, cwd=tmp_path).stdout
    assert cli("rejoin", *marking, stdin=units).stdout == cli("normalize", train).stdout
    listed = tmp_path / row.path / "units.txt"
    cli(
        "ngram",
        "train",
        "-",
        "-o",
        "lm.arpa",
        "--order",
        3,
        "--units",
        listed,
        stdin=units,
        cwd=tmp_path,
    )
    bare = cli("ppl", "lm.arpa", test, "--segmenter", "seg", *marking, "--json", cwd=tmp_path)
    assert ("no spelling model" in bare.stderr) == (json.loads(bare.stdout)["oov_rate"] > 0)
    assert "no spelling model" in cli("ppl", "lm.arpa", *marking, stdin="東", cwd=tmp_path).stderr
    assert json.loads(bare.stdout)["unit_perplexity"] == pytest.approx(
        row.test.unit_perplexity, rel=1e-3
    )
    lines = cli("ppl", tmp_path / row.path, test, "--per-sentence").stdout.splitlines()
    total = sum(float(line.split("\t")[0]) for line in lines)
    assert total == pytest.approx(row.test.log10_probability, rel=1e-5)


def test_a_folder_of_the_users_is_not_replaced(cli, hungarian, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    failed = cli("segmenter", "train", "char", hungarian / "dev.txt", "-o", tmp_path, status=2)
    assert failed.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_the_shell_completes_commands():
    request = {
        "_LM_BUILDER_COMPLETE": "complete_bash",
        "COMP_WORDS": "lm-builder seg",
        "COMP_CWORD": "1",
    }
    done = subprocess.run(
        [sys.executable, "-m", "lm_builder"],
        env=os.environ | request,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["segmenter", "segment"]


BUSY_PROGRAM = """
import hashlib, sys
from pathlib import Path
from corpora.support.files import open_output
from lm_builder.cli.interrupt import stop_promptly_on_signals

stop_promptly_on_signals()
with open_output(Path(sys.argv[1])):
    print("started", flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 10**8)  # Never returns to Python in time.
"""


def test_ctrl_c_stops_compiled_code_and_cleans_up(tmp_path):
    command = [sys.executable, "-c", BUSY_PROGRAM, tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not list(tmp_path.iterdir())


def test_a_model_folder_supplies_the_marker_that_is_left_out(recipe_for, tmp_path):
    row = lm_builder.run(recipe_for(marking="right", marker="@@"), tmp_path).best_row
    assert marking_of("both", None, tmp_path / row.path) == lm_builder.Marking("both", "@@")


@pytest.mark.parametrize(
    ("style", "line"), [("tag", "<w> +36 <w> c++ <w>"), ("sentencepiece", "▁c ++ ▁ +36")]
)
def test_rejoin_takes_a_plus_as_text_where_it_is_no_marker(cli, style, line):
    done = cli("rejoin", "--marking", style, stdin=f"{line}\n" * 20)
    assert (set(done.stdout.split()), done.stderr) == ({"+36", "c++"}, "")
