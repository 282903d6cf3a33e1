import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data; tests that need it skip without it."""
    folder = os.environ.get("LM_BUILDER_DATA")
    if not folder:
        pytest.skip("LM_BUILDER_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def cli():
    """Runs `lm-builder` as a process and checks its exit status."""

    def run(*arguments, stdin="", status=0, cwd=None):
        result = subprocess.run(
            [sys.executable, "-m", "lm_builder", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run
