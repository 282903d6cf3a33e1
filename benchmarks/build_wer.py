"""The WER of what `build` chooses, beside a hand-picked model: python benchmarks/build_wer.py WORK

All models are of a set's whole LM text, with the dev references as their dev text.
"""

import sys
from pathlib import Path

from builds import best_row
from ctc_sets import MORPHS, SETS, CtcSet
from harness import print_table

from lm_builder import Decoding, load_model
from lm_builder.evaluation.error_rates import error_rates


def scored(ctc_set, model):
    """The words of the test utterances, and the perplexity of their references."""
    dev, test = ctc_set.dev, ctc_set.test
    decoding = Decoding(
        model, test.emissions, ctc_set.tokens,
        dev_emissions=dev.emissions, dev_reference=dev.references,
    )  # fmt: skip
    found = dict(decoding.best())
    return {
        "words": [found[name] for name in test.references],
        "perplexity": model.score(map(" ".join, test.said)).measures().word_perplexity,
        "ngrams": model.language_model.ngrams,
    }


def by_hand(ctc_set):
    return ctc_set.kept("by-hand", lambda: scored(ctc_set, ctc_set.model(MORPHS, "tag", 6)))


def built(ctc_set, size):
    out, folder, dev = ctc_set.work / f"build-{size}", ctc_set.folder, ctc_set.corpus["dev"]
    command = ["build", ctc_set.text, "--language", ctc_set.language, "--dev", dev, "--test", dev]
    command += ["--tokens", folder / "tokens.txt", "--dev-emissions", folder / "dev.npz"]
    command += ["--dev-reference", folder / "dev.ref", *(["--size", size] if size else [])]
    row = best_row(out, command, ctc_set.work / "cache")
    return row["name"], ctc_set.kept(f"scored-{size}", lambda: scored(ctc_set, load_model(out)))


def rows(ctc_set):
    baseline = by_hand(ctc_set)
    for name, found in ("by hand", baseline), built(ctc_set, "2M"), built(ctc_set, None):
        rates = error_rates(ctc_set.test.said, found["words"], against=baseline["words"])
        bounds = "{:+.2f} to {:+.2f}".format(*(100 * x for x in rates.against.difference_interval))
        figures = f"{found['ngrams']:,}", f"{found['perplexity']:,.0f}", f"{100 * rates.wer:.2f}"
        yield ctc_set.name, name, *figures, "" if found is baseline else bounds


if __name__ == "__main__":
    sets = (CtcSet(name, Path(sys.argv[1])) for name in sys.argv[2:] or SETS)
    header = ["set", "model", "n-grams", "perplexity", "WER %", "minus the one by hand"]
    print_table(header, (row for ctc_set in sets for row in rows(ctc_set)))
