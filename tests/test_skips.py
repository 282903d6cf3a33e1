"""CI forbids skips, so that a test cannot pass for lack of its oracle."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest

def test_in_the_body(): pytest.skip("no oracle")

@pytest.mark.skipif(True, reason="no oracle")
def test_by_a_mark(): pass

@pytest.mark.hardware
def test_on_a_gpu(): pytest.skip("no GPU")

@pytest.mark.xfail
def test_of_a_known_fault(): assert False
"""


@pytest.mark.parametrize(
    ("forbidden", "summary"),
    [("", "4 skipped, 1 xfailed"), ("1", "1 failed, 1 skipped, 1 xfailed, 2 errors")],
)
def test_only_absent_hardware_excuses_a_skip(tmp_path, forbidden, summary):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest; pytest.importorskip('no_oracle')")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | {"LM_BUILDER_NO_SKIPS": forbidden, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout.splitlines()[-1].startswith(summary), done.stdout
    assert done.returncode == bool(forbidden)
