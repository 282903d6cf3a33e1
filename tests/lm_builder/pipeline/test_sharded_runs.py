"""One corpus in many shards: over processes, on a Dask cluster on loopback, and when killed."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lm_builder import InputError, load_results, run
from lm_builder.pipeline.engine.cache import ensure_cached
from lm_builder.pipeline.plan import plan_recipe
from lm_builder.pipeline.recipe.loading import load_recipe

SMALL_SHARDS = Path(__file__).with_name("small_shards")
MODELS = [{"type": "ngram", "order": 4}, {"type": "ngram", "order": 4, "max_ngrams": 4000}]


@pytest.fixture(scope="module")
def recipe(recipe_for, hungarian, tmp_path_factory):
    """Raw text of two sources, with repeats far apart, and with dev and test to be held out."""
    folder = tmp_path_factory.mktemp("sharded")
    train = (hungarian / "train.txt").read_text(encoding="utf-8")
    (folder / "a.txt").write_text(train + "".join(train.splitlines(True)[:50]), encoding="utf-8")
    sources = [
        {"name": "near", "train": [str(folder / "a.txt"), str(hungarian / "dev.txt")]},
        {"name": "far", "train": str(hungarian / "test.txt")},
    ]
    values = recipe_for({"type": "morfessor"}, models=MODELS, marking="tag")
    values["corpus"] = {"sources": sources, "language": "hu", "clean": True}
    (folder / "recipe.yaml").write_text(json.dumps(values))
    return folder / "recipe.yaml"


def environment(folder, killed=""):
    path = os.pathsep.join(filter(None, [str(SMALL_SHARDS), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path, "SHARD_LOG": str(folder / "shards.log"), "KILLED_SHARD": killed}


def run_sharded(recipe, folder, *options, killed=""):
    command = [sys.executable, "-m", "lm_builder", "run", recipe, "-o", folder / "out", *options]
    variables = os.environ | environment(folder, killed)
    return subprocess.run(command, env=variables, stdout=subprocess.DEVNULL).returncode


def finished_shards(folder):
    """The process and the path of each."""
    return [line.split(" ", 1) for line in (folder / "shards.log").read_text().splitlines()]


def model_files(out):
    files = (path for path in (out / "models").rglob("*") if path.is_file())
    return {str(path.relative_to(out)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def serial(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    assert run_sharded(recipe, folder) == 0
    return folder


def test_every_stage_is_sharded_and_leaves_nothing_behind(serial):
    stages = [Path(path).stem.partition("-")[0] for _, path in finished_shards(serial)]
    for stage in ("read", "clean", "number", "cuts", "range", "rank"):
        assert stages.count(stage) >= 3, stage
    assert not list(serial.rglob("*.checkpoints"))


def test_shards_give_the_text_and_the_counts_of_one_piece(recipe, serial, tmp_path):
    whole, sharded = run(recipe, tmp_path), load_results(serial / "out")
    assert sharded.corpus == whole.corpus
    assert sharded.corpus["cleaning"]["train"]["causes"]["repeat"]["words"] > 100
    for ours, theirs in zip(sharded.rows, whole.rows, strict=True):
        assert ours.test.word_perplexity == pytest.approx(theirs.test.word_perplexity, rel=0.002)
    plain = f"{whole.rows[0].path}/ngrams.bin"
    assert model_files(serial / "out")[plain] == model_files(tmp_path)[plain]


def test_jobs_share_the_shards_and_give_the_same_bytes(recipe, serial, tmp_path, monkeypatch):
    monkeypatch.setenv("LM_BUILDER_THREADS", "2")
    assert run_sharded(recipe, tmp_path, "--jobs", "2") == 0
    assert len({process for process, path in finished_shards(tmp_path) if "number-" in path}) == 2
    assert model_files(tmp_path / "out") == model_files(serial / "out")


@pytest.mark.parametrize("killed", ["clean-0-1", "rank-2"])
def test_a_killed_run_resumes_at_the_shard(recipe, serial, tmp_path, killed):
    assert run_sharded(recipe, tmp_path, killed=killed) == -signal.SIGKILL
    assert list(tmp_path.rglob(f"{killed}.partial"))
    assert run_sharded(recipe, tmp_path) == 0
    paths = [path for _, path in finished_shards(tmp_path) if str(tmp_path) in path]
    assert len(paths) == len(set(paths))
    assert model_files(tmp_path / "out") == model_files(serial / "out")


def test_dask_gives_the_same_bytes_when_a_worker_is_killed_in_a_shard(recipe, serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment(tmp_path, killed="rank-2").items():
            patch.setenv(name, value)
        with distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            assert run_sharded(recipe, tmp_path, "--scheduler", cluster.scheduler_address) == 0
    assert (tmp_path / "killed").exists()
    assert len({process for process, _ in finished_shards(tmp_path)}) > 1
    assert model_files(tmp_path / "out") == model_files(serial / "out")


def test_a_budget_that_cannot_fit_is_refused_before_segmenting(recipe_for, tmp_path, monkeypatch):
    from lm_builder.ngram.refit.budget import limits

    monkeypatch.setattr(limits, "_CANDIDATES_OF_A_SMALL_BUDGET", 0)
    monkeypatch.setattr(limits, "_BYTES_PER_CANDIDATE", 1 << 20)
    recipe = recipe_for(
        {"type": "morfessor", "vocab_size": 200},
        models={"type": "ngram", "max_ngrams": 1000},
        memory="1G",
    )
    with pytest.raises(InputError, match=r"3,000 n-grams needs 3251M of memory, .* is 1024M"):
        run(recipe, tmp_path)
    assert not list(tmp_path.glob("cache/segmenter-*"))
    assert run(recipe | {"memory": "3251M"}, tmp_path).rows[0].ngrams == 1000


def test_a_shard_of_a_file_that_changed_is_not_kept(recipe_for, hungarian, tmp_path):
    train, text = tmp_path / "train.txt", (hungarian / "train.txt").read_text(encoding="utf-8")
    train.write_text(text, encoding="utf-8")
    recipe = load_recipe(recipe_for(corpus={"train": str(train)}))
    corpus = plan_recipe(recipe, tmp_path / "cache").corpus
    train.write_text(text[:1000], encoding="utf-8")
    with pytest.raises(InputError, match="changed during the run"):
        ensure_cached(corpus)
    assert not list(tmp_path.rglob("*.part"))


def test_shards_outlive_a_refusal_but_not_bad_input(recipe_for, tmp_path):
    with pytest.raises(InputError, match=r"reading the text needs 25\dM"):
        run(recipe_for(memory="100M"), tmp_path / "out")
    kept = set(tmp_path.rglob("*.part"))
    assert kept
    (tmp_path / "bad.txt").write_text("a" * 2000)
    with pytest.raises(InputError, match="2,000 characters"):
        run(recipe_for(corpus={"train": str(tmp_path / "bad.txt")}), tmp_path / "out")
    assert set(tmp_path.rglob("*.part")) == kept


def test_a_small_text_needs_little_memory_whatever_its_lines(recipe_for, hungarian, tmp_path):
    words = (hungarian / "train.txt").read_text(encoding="utf-8").split()
    (tmp_path / "long.txt").write_text(" ".join(words), encoding="utf-8")
    (tmp_path / "short.txt").write_text("".join(f"{n % 99}\n" for n in range(9000)))
    sources = [{"name": name, "train": str(tmp_path / f"{name}.txt")} for name in ("long", "short")]
    recipe = recipe_for({"type": "morfessor"}, memory="300M")
    recipe["corpus"] |= {"train": None, "sources": sources}
    assert run(recipe, tmp_path / "out").failures == {}


def test_a_full_temporary_disk_keeps_the_finished_shards(recipe_for, tmp_path, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.SpooledTemporaryFile.write", no_room)
    with pytest.raises(InputError, match="set TMPDIR"):
        run(recipe_for(), tmp_path)
    assert list(tmp_path.rglob("*.part"))
