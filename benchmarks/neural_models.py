"""The recipes of the neural benchmarks. A work folder keeps what they train."""

from ctc_sets import CtcSet
from harness import data_folder

from lm_builder import run

UNITS = {"type": "fitted", "vocab_size": 4000}
NGRAM = {"order": 10, "tuned": True}
EPOCHS = {"hu-synthetic-ctc": 4, "ru-ctc": 2, "cs-ctc": 3}
"""As many as two cores do in a quarter of an hour."""


def lstm(name):
    return {"type": "lstm", "epochs": EPOCHS[name], "dropout": 0.0}


def corpus(ctc_set: CtcSet):
    """Only hu-nerkor has held-out text of its own; the others have their dev references."""
    if ctc_set.language == "hu":
        folder = data_folder() / "text" / "hu-nerkor"
        return {part: str(folder / f"{part}.txt.xz") for part in ("train", "dev", "test")}
    dev = ctc_set.work / "dev.txt"
    dev.write_text("".join(" ".join(words) + "\n" for words in ctc_set.dev.said), "utf-8")
    return {"train": str(ctc_set.text), "dev": str(dev), "test": str(dev)}


def trained(ctc_set, models):
    """Each model's row of results and its folder."""
    out = ctc_set.work / "neural"
    recipe = {
        "corpus": corpus(ctc_set) | {"language": ctc_set.language},
        "segmenters": [UNITS],
        "marking": "tag",
        "models": list(models.values()),
    }
    rows = run(recipe, out).rows
    return {name: (row, out / row.path) for name, row in zip(models, rows, strict=True)}
