import re
import shutil
import subprocess
from pathlib import Path

import pytest

from segmentation.analyzer.build import load_analyzer


@pytest.fixture(scope="session")
def sample_dix():
    return Path(__file__).with_name("sample.dix")


@pytest.fixture(scope="session")
def kannada():
    return load_analyzer("kannada")


@pytest.fixture(scope="session")
def program():
    """Runs an external program and gives its output; skips the test without it."""

    def run(name, *arguments, stdin=""):
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")
        command = [name, *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", check=True
        ).stdout

    return run


@pytest.fixture(scope="session")
def lt_proc(program):
    """The set of readings that `lt-proc` gives to each whole form."""

    def analyze(binary, forms):
        lines = program("lt-proc", "-w", binary, stdin="\n".join(forms) + "\n").splitlines()
        units = [re.fullmatch(r"\^([^$]*)\$", line) for line in lines]
        return [
            {reading for reading in unit[1].split("/")[1:] if reading[0] != "*"} if unit else set()
            for unit in units
        ]

    return analyze
