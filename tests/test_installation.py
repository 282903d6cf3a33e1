"""One install with no compiler is enough: `kenlm` and the decoders are optional."""

import subprocess
import sys
from importlib.metadata import requires

PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(["kenlm", "kaldifst", "kaldilm", "kaldi_decoder", "distributed"]))
from lm_builder.cli.app import main
main()
"""


def without_extras(*arguments, cwd):
    command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, env={"PATH": ""})


def test_no_required_package_needs_a_compiler():
    required = [line for line in requires("lm-builder") if "extra ==" not in line]
    assert required
    assert not [line for line in required if line.startswith(("kenlm", "varikn", "flashlight"))]


def test_text_to_arpa_needs_no_extra_and_a_missing_one_names_its_install_command(tmp_path):
    (tmp_path / "text").write_text("ház +ak\nkert\n", encoding="utf-8")
    assert without_extras("ngram", "train", "text", "-o", "lm.arpa", cwd=tmp_path).returncode == 0
    assert "word_perplexity" in without_extras("ppl", "lm.arpa", "text", cwd=tmp_path).stdout
    export = ("export", "lm.arpa", "--marking", "left", "--to", "kaldi", "-o", "lang")
    refused = without_extras(*export, cwd=tmp_path)
    assert refused.returncode == 2
    assert "pip install 'lm-builder[decode]'" in refused.stderr
