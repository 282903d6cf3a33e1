"""The recipes of the neural benchmarks. A work folder keeps what they train."""

from builds import texts_of
from ctc_sets import CtcSet

from lm_builder import run

NGRAM = {"order": 10, "tuned": True}
NGRAM_UNITS = 4000
_NARROW = {"embedding": 128, "width": 384}
NETWORKS = {
    "hu-synthetic-ctc": (4000, {"epochs": 4}),
    "ru-ctc": (8000, {"epochs": 2, **_NARROW}),
    "cs-ctc": (8000, {"epochs": 3, **_NARROW}),
}
"""The units and the LSTM with the best dev perplexity for about 15 minutes on two cores."""
SHORT_TRAINING = {"dropout": 0.0, "batch_tokens": 2048}


def lstm(name):
    return {"type": "lstm", **SHORT_TRAINING, **NETWORKS[name][1]}


def corpus(ctc_set: CtcSet):
    """Only hu-nerkor has held-out text of its own; the others have their dev references."""
    return texts_of("hu-nerkor") if ctc_set.language == "hu" else ctc_set.corpus


def trained(ctc_set, units, models, folder):
    """Each model's row of results and its folder."""
    out = ctc_set.work / folder
    recipe = {
        "corpus": corpus(ctc_set) | {"language": ctc_set.language},
        "segmenters": [{"type": "fitted", "vocab_size": units}],
        "marking": "tag",
        "models": list(models.values()),
    }
    rows = run(recipe, out, cache=ctc_set.work / "cache").rows
    return {name: (row, out / row.path) for name, row in zip(models, rows, strict=True)}
