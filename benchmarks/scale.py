"""From 30M and 300M words to a model of a given size, beside the first release.

    python benchmarks/scale.py WORK_FOLDER [ROW...]

The texts are those of `large_texts.py`. Each row is one `lm-builder run` with an empty cache, and
its figures are kept in the folder and used again. The folder and TMPDIR need 20 GB between them.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import psutil
from harness import LM_BUILDER, measure, print_table
from large_texts import write_large_texts

FIRST_RELEASE = "6df7392"
ROWS = {
    "first-release": (30, 2_000_000, None),
    "unbounded": (30, 2_000_000, None),
    "bounded": (30, 2_000_000, "1500M"),
    "jobs": (30, 2_000_000, "1500M"),
    "dask": (30, 2_000_000, "1500M"),
    "large": (300, 10_000_000, "4G"),
}


def write_recipe(path, text, held_out, budget, memory):
    corpus = {"train": str(text), "language": "hu"}
    corpus |= {part: str(held_out / f"{part}.txt") for part in ("dev", "test")}
    model = {"type": "ngram", "order": 6, "max_ngrams": budget}
    recipe = {"corpus": corpus, "segmenters": [{"type": "morfessor"}], "models": [model]}
    path.write_text(json.dumps(recipe | ({"memory": memory} if memory else {})))


def first_release(work):
    """The command that runs the code of that commit."""
    folder = work / FIRST_RELEASE
    if not folder.exists():
        folder.mkdir()
        root = Path(__file__).parent.parent
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=root)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return ["env", "-C", folder, f"PYTHONPATH={folder}", *LM_BUILDER]


@contextmanager
def watching(look):
    """Call `look` ten times a second while the block runs."""
    is_running = True

    def watch():
        while is_running:
            with suppress(psutil.Error, OSError):
                look()
            time.sleep(0.1)

    thread = Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        is_running = False
        thread.join()


def run_with_jobs(command):
    """The peak is that of all its processes together."""
    sums = [0]

    def add_up():
        sums.append(sum(one.memory_info().rss for one in psutil.Process().children(True)))

    with watching(add_up):
        run = measure([*command, "--jobs", 2])
    run.peak_megabytes = max(run.peak_megabytes, max(sums) / 2**20)
    return run


def run_on_dask(command, out):
    """The worker that counts the first shard of n-grams is killed while it does."""
    from distributed import LocalCluster

    killed = []

    def kill_once():
        if killed or not any(out.glob("cache/model-*.checkpoints/*/rank-0.partial")):
            return
        for process in psutil.Process().children(True):
            if any(file.path.endswith("rank-0.lock") for file in process.open_files()):
                time.sleep(1)
                process.kill()
                killed.append(process)

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, watching(kill_once):
        run = measure([*command, "--scheduler", cluster.scheduler_address])
    if not killed:
        sys.exit("no worker was killed")
    run.cpu_seconds = run.peak_megabytes = None  # They would be the client's alone.
    return run


def figures_of(name, work):
    record, out, recipe = work / f"{name}.json", work / name, work / f"{name}.yaml"
    if record.exists():
        return json.loads(record.read_text())
    millions, budget, memory = ROWS[name]
    program = first_release(work) if name == "first-release" else LM_BUILDER
    for text, size in ((work / "dev.txt", 100_000), (work / f"{millions}M.txt", budget)):
        # The short text fills the compile cache.
        shutil.rmtree(out, ignore_errors=True)
        write_recipe(recipe, text, work, size, memory)
        command = [*program, "run", recipe, "--out", out]
        if text.name == "dev.txt" or name not in ("jobs", "dask"):
            run = measure(command)
        else:
            run = run_with_jobs(command) if name == "jobs" else run_on_dask(command, out)
    results = json.loads((out / "results.json").read_text())
    (row,) = results["rows"]
    files = sorted(path for path in (out / row["path"]).rglob("*") if path.is_file())
    figures = {
        "types": results["corpus"]["train"]["word_types"],
        "wall": run.seconds,
        "cpu": run.cpu_seconds,
        "megabytes": run.peak_megabytes,
        "perplexity": row["test"]["word_perplexity"],
        "digest": hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8],
    }
    record.write_text(json.dumps(figures))
    return figures


def main(work, names):
    write_large_texts(work, sorted({ROWS[name][0] for name in names}))

    def row(name):
        (millions, budget, memory), found = ROWS[name], figures_of(name, work)
        numbers = (found[key] for key in ("types", "wall", "cpu", "megabytes", "perplexity"))
        cells = ("" if number is None else f"{number:,.0f}" for number in numbers)
        return name, f"{millions}M", f"{budget:,}", memory or "", *cells, found["digest"]

    header = ("run", "words", "n-grams", "`memory`", "word types", "wall s", "CPU s", "peak MB")
    print_table((*header, "test perplexity", "model's hash"), map(row, names))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(ROWS))
