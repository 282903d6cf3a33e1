"""Processes, a Dask cluster on loopback, and runs that share a cache or are stopped."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from corpora.support.memory.limit import available_memory
from lm_builder import InputError, load_results, run
from lm_builder.pipeline.engine.workers import ProcessWorkers, Task


def outcome(out):
    rows = load_results(out).rows
    return [(row.name, row.test, (out / row.path / "ngrams.bin").read_bytes()) for row in rows]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def start(*arguments):
    command = [sys.executable, "-m", "lm_builder", "run", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def serial(recipe_for, tmp_path_factory):
    out = tmp_path_factory.mktemp("serial")
    recipe = recipe_for({"type": "char"}, {"type": "morfessor"}, marking=["left", "both"])
    (out / "recipe.yaml").write_text(json.dumps(recipe))
    run(recipe, out)
    return out / "recipe.yaml", outcome(out)


def test_two_runs_with_jobs_share_a_cache(serial, tmp_path):
    recipe, expected = serial
    runs = [
        start(recipe, "--out", tmp_path / out, "--cache", tmp_path / "cache", "--jobs", jobs)
        for out, jobs in (("a", 2), ("b", 1))
    ]
    assert [process.wait() for process in runs] == [0, 0]
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b") == expected
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes(serial, tmp_path, number):
    recipe, expected = serial
    process = start(recipe, "--out", tmp_path)
    wait_for(lambda: list(tmp_path.glob("cache/spelling-*.partial")))
    process.send_signal(number)
    assert process.wait() != 0
    assert bool(list(tmp_path.rglob("*.partial"))) == (number == signal.SIGKILL)
    (finished,) = tmp_path.glob("cache/corpus-*/step.json")
    made = finished.stat().st_mtime_ns
    run(recipe, tmp_path)
    assert outcome(tmp_path) == expected
    assert finished.stat().st_mtime_ns == made
    assert not list(tmp_path.rglob("*.partial"))


def test_dask_gives_the_same_results_when_a_worker_is_killed(serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    recipe, expected = serial

    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor(1) as background,
    ):
        workers = client.run(os.getpid).values()
        running = background.submit(run, recipe, tmp_path, scheduler=cluster.scheduler_address)
        wait_for(lambda: running.done() or list(tmp_path.glob("cache/model-*.partial")))
        assert not running.done()
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        assert running.result().failures == {}
        assert set(workers).isdisjoint(client.run(os.getpid).values())
    assert outcome(tmp_path) == expected


def test_steps_wait_while_memory_is_short():
    large, small = (Task(None, None, size) for size in (available_memory() * 0.6, 1))
    workers = ProcessWorkers(2)
    assert workers.has_room(large, [])
    assert workers.has_room(small, [large])
    assert not workers.has_room(large, [large])
    assert not workers.has_room(small, [small, small])


def test_a_starting_worker_leaves_ctrl_c_to_its_parent():
    others = set(multiprocessing.active_children())
    with closing(ProcessWorkers(2)) as workers:
        done = workers.start(Task(None, os.getpid, 1), [], alone=True)
        (worker,) = set(multiprocessing.active_children()) - others
        os.kill(worker.pid, signal.SIGINT)
        assert done.exception() is None
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_two_ways_of_sharing_work_are_refused(serial, tmp_path):
    with pytest.raises(InputError, match="use one"):
        run(serial[0], tmp_path, jobs=2, scheduler="tcp://127.0.0.1:1")
