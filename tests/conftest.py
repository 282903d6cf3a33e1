import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from lm_builder.pipeline.recipe.starter import write_example_texts

# Test processes share the cores, and some tests run torch without our watch on its spinning.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A background job ignores Ctrl-C and passes that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "hardware: may skip anywhere, for the hardware it needs")


def fail_if_skipped(report):
    """Under LM_BUILDER_NO_SKIPS a missing oracle is a failure, not a test that checks nothing."""
    if os.environ.get("LM_BUILDER_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}, and LM_BUILDER_NO_SKIPS is set"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    return report if item.get_closest_marker("hardware") else fail_if_skipped(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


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


@pytest.fixture(scope="session")
def torchrun():
    """Runs a script or `-m module` as two processes that talk over the loopback interface."""
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    interface = "lo0" if sys.platform == "darwin" else "lo"
    environment = os.environ | {"GLOO_SOCKET_IFNAME": interface, "LM_BUILDER_THREADS": "1"}

    def run(*arguments, cwd=None):
        command = [*launch, *loopback, *arguments]
        subprocess.run(command, env=environment, cwd=cwd, check=True, timeout=600)

    return run


@pytest.fixture(scope="session")
def hungarian(tmp_path_factory):
    """A folder with `train.txt`, `dev.txt` and `test.txt`, dealt from the demo text."""
    folder = tmp_path_factory.mktemp("hungarian")
    write_example_texts(folder)
    return folder


@pytest.fixture(scope="session")
def recipe_for(hungarian):
    """Makes a recipe over that text."""

    def recipe(*segmenters, **settings):
        corpus = {part: str(hungarian / f"{part}.txt") for part in ("train", "dev", "test")}
        return {
            "corpus": {**corpus, "language": "hu", **settings.pop("corpus", {})},
            "segmenters": list(segmenters or [{"type": "char"}]),
            "models": [{"type": "ngram", "order": 3}],
            **settings,
        }

    return recipe
