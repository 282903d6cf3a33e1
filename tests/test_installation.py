"""One install with no compiler is enough: `kenlm` and the decoders are optional."""

import re
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import requires
from pathlib import Path

import pytest

from corpora.support.errors import InputError, import_extra

ROOT = Path(__file__).parents[1]
PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(["kenlm", "kaldifst", "kaldilm", "kaldi_decoder", "distributed"]))
from lm_builder.cli.app import main
main()
"""


def without_extras(*arguments, cwd):
    command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
    environment = {"PATH": "", "PYTHONPATH": str(ROOT)}
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, env=environment)


def test_no_required_package_needs_a_compiler():
    required = [line for line in requires("lm-builder") if "extra ==" not in line]
    assert required
    assert not [line for line in required if line.startswith(("kenlm", "varikn", "flashlight"))]


def test_text_to_arpa_needs_no_extra_and_a_missing_one_names_its_install_command(tmp_path):
    (tmp_path / "text").write_text("ház +ak\nkert\n", encoding="utf-8")
    assert without_extras("ngram", "train", "text", "-o", "lm.arpa", cwd=tmp_path).returncode == 0
    assert "word_perplexity" in without_extras("ppl", "lm.arpa", "text", cwd=tmp_path).stdout
    export = ("export", "lm.arpa", "--marking", "left", "--to", "kaldi", "-o", "lang")
    assert without_extras(*export, cwd=tmp_path).returncode == 0
    (tmp_path / "tokens.txt").write_text("\n".join(["<blk>", *"|aáehkrtz"]), encoding="utf-8")
    refused = without_extras(*export, "--tokens", "tokens.txt", cwd=tmp_path)
    assert refused.returncode == 2
    assert re.search(r"`pip install '\.\[\w+]'` in a checkout", refused.stderr)


def test_the_install_command_needs_no_checkout_and_does_not_ask_an_index_for_lm_builder():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    with pytest.raises(InputError) as refusal:
        import_extra("absent_module", "cluster")
    command = shlex.split(str(refusal.value).split("`")[1])
    assert command == ["pip", "install", *project["optional-dependencies"]["cluster"]]
