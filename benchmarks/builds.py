"""Running `lm-builder build` on the real corpora. Figures are kept in a work folder and reused."""

import json
import shutil

from harness import LM_BUILDER, data_folder, measure

from lm_builder import load_results


def texts_of(corpus):
    folder = data_folder() / "text" / corpus
    return {part: str(folder / f"{part}.txt.xz") for part in ("train", "dev", "test")}


def build_command(corpus):
    train, dev, test = texts_of(corpus).values()
    return ["build", train, "--dev", dev, "--test", test, "--language", corpus[:2]]


def best_row(out, command, cache=None):
    """Run a command once, and give its best row and its time. Without `cache` it starts cold."""
    record, own_cache = (out.with_name(f"{out.name}.{kind}") for kind in ("json", "cache"))
    if not record.exists():
        for left in (out, own_cache):
            shutil.rmtree(left, ignore_errors=True)
        run = measure([*LM_BUILDER, *command, "--out", out, "--cache", cache or own_cache])
        row = load_results(out).best_row.model_dump(mode="json")
        cost = {"cpu": run.cpu_seconds, "wall": run.seconds, "megabytes": run.peak_megabytes}
        record.write_text(json.dumps(row | cost))
    return json.loads(record.read_text())


def cells(row):
    """The name, the test perplexity, and the CPU and wall seconds."""
    figures = row["test"]["word_perplexity"], row["cpu"], row["wall"]
    return row["name"], *(f"{figure:,.0f}" for figure in figures)
