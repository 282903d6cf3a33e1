"""The manual's commands run, its links lead somewhere, and its option tables are current."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lm_builder
from lm_builder import run
from lm_builder.pipeline.plan import plan_recipe
from lm_builder.pipeline.recipe.bundled import bundled_recipes
from lm_builder.pipeline.recipe.loading import load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
# The README's test command would start the tests again, so its two commands are run by CI.
RUNNABLE = re.compile(r"^```(sh|python)\n(?!pip install)(.*?)^```", re.M | re.S)


def blocks_of(page):
    return RUNNABLE.findall(page.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's results, made once even when tests run in several processes."""
    shared = tmp_path_factory.getbasetemp()
    out = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "demo"
    assert run("demo", out).failures == {}
    return out


def add_recordings(data, folder):
    """Two Hungarian clips in `audio/`, and what was said in `references.txt`."""
    clips = data / "asr/hu-cv-whisper"
    lines = (clips / "test.ref").read_text(encoding="utf-8").splitlines(keepends=True)[:2]
    (folder / "references.txt").write_text("".join(lines), encoding="utf-8")
    (folder / "audio").mkdir()
    for line in lines:
        shutil.copy(clips / f"audio/{line.split()[0]}.ogg", folder / "audio")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda p: p.stem)
def test_the_commands_of_a_page_run(page, demo, hungarian, tmp_path, request):
    if any("openai/whisper" in code for _, code in blocks_of(page)):
        add_recordings(request.getfixturevalue("data"), tmp_path)
    shutil.copytree(hungarian, tmp_path, dirs_exist_ok=True)
    # Other tests are writing to the cache.
    shutil.copytree(demo, tmp_path / "runs/demo", ignore=shutil.ignore_patterns("cache"))
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for language, code in blocks_of(page):
        done = subprocess.run(
            [*RUNNERS[language], code.replace("whisper-small", "whisper-tiny")],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("name", sorted(set(bundled_recipes()) - {"demo"}))
def test_a_bundled_recipe_runs(name, demo, tmp_path):
    results = run(name, tmp_path, cache=demo / "cache")
    assert results.failures == {}
    assert len(results.rows) > 1
    steps = plan_recipe(load_recipe(name), demo / "cache").steps
    assert all(0 < step.expected_bytes() < 4 << 30 for step in steps)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_lists_every_public_name():
    table = (ROOT / "docs/python.md").read_text(encoding="utf-8").partition("## Names")[2]
    assert {"InputError", "show_messages", *re.findall(r"`(\w+)`", table)} == set(
        lm_builder.__all__
    )


def test_the_settings_page_is_current():
    writer = runpy.run_path(str(ROOT / "docs/write_settings.py"))
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["settings_page"]()
