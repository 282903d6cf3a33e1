"""Selection and `adapt` beside building from both texts: python benchmarks/adapting.py WORK_FOLDER

Give an empty folder, since a cached step takes no time.
"""

import json
import sys
from pathlib import Path

from harness import LM_BUILDER, data_folder, measure, print_table

from lm_builder import load_model, load_results

TEXTS, WORK = data_folder() / "text", Path(sys.argv[1]).resolve()
MODERN, NOVELS = TEXTS / "hu-nerkor", TEXTS / "hu-novels"
DEV, TEST = MODERN / "dev.txt.xz", MODERN / "test.txt.xz"


def build(name, **corpus):
    """The model folder and the measurement of one run."""
    recipe = {
        "corpus": {"dev": DEV, "test": TEST, "language": "hu", **corpus},
        "segmenters": {"type": "fitted", "vocab_size": 2000},
        "marking": "tag",
        "models": {"type": "ngram", "max_ngrams": 400_000},
    }
    (WORK / f"{name}.yaml").write_text(json.dumps(recipe, default=str), encoding="utf-8")
    timed = measure([*LM_BUILDER, "run", WORK / f"{name}.yaml", "--out", WORK / name])
    return WORK / name / load_results(WORK / name).rows[0].path, timed


def from_both(name, **options):
    modern = {"name": "modern", "train": MODERN / "train.txt.xz"}
    novels = {"name": "novels", "train": NOVELS / "train.txt.xz", **options}
    return build(name, sources=[modern, novels])


def adapted(name, model, text):
    command = ["adapt", model, text / "train.txt.xz", "--dev", DEV, "-o", WORK / name]
    return WORK / name, measure([*LM_BUILDER, *command])


def rows():
    yield "both texts", *from_both("both")
    selected = from_both("selected", keep="auto")
    share = load_results(WORK / "selected").corpus["selection"]["novels"]
    yield f"both, with `keep: auto` ({share:.0%} of the novels)", *selected
    novels = build("novels", train=NOVELS / "train.txt.xz", dev=NOVELS / "dev.txt.xz")
    yield "`hu-novels` alone", *novels
    yield "that model, adapted with `hu-nerkor`", *adapted("adapted", novels[0], MODERN)


def figures(label, folder, timed):
    model = load_model(folder)
    perplexities = (f"{model.evaluate(text).word_perplexity:,.0f}" for text in (DEV, TEST))
    return label, f"{model.language_model.ngrams:,}", *perplexities, f"{timed.cpu_seconds:.1f}"


WORK.mkdir(parents=True, exist_ok=True)
print_table(("model", "n-grams", "dev", "test", "CPU seconds"), (figures(*row) for row in rows()))
