"""Perplexity of neural, interpolated and augmented models on hu-nerkor, and the n-gram ones' WER.

Usage: neural_quality.py WORK. It shares its networks with second_pass.py.
"""

import sys
from pathlib import Path

from ctc_sets import CtcSet
from harness import print_table
from neural_models import NETWORKS, NGRAM, lstm, trained
from second_pass import tuned

from corpora.support.progress import show_messages
from lm_builder.evaluation.error_rates import error_rates

SET, BUDGET = "hu-synthetic-ctc", {"order": 8, "max_ngrams": 400_000}
LSTM = lstm(SET)
TRANSFORMER = {"type": "transformer", "epochs": 3, "dropout": 0.0, "batch_tokens": 3584}
MODELS = {
    "10-gram": {"type": "ngram", **NGRAM},
    "LSTM": LSTM,
    "LSTM + 10-gram": {"type": "interpolate", "neural": LSTM, "ngram": NGRAM},
    "Transformer": TRANSFORMER,
    "Transformer + 10-gram": {"type": "interpolate", "neural": TRANSFORMER, "ngram": NGRAM},
    "augmented": {"type": "augmented", "neural": LSTM, "order": BUDGET["order"]},
    "plain, 400k": {"type": "ngram", **BUDGET},
    "augmented, 400k": {"type": "augmented", "neural": LSTM, **BUDGET},
}


def main(work):
    show_messages()
    ctc_set = CtcSet(SET, work)
    found = trained(ctc_set, NETWORKS[SET][0], MODELS, "quality")
    print_table(
        ["model", "n-grams", "parameters", "dev", "test"],
        (
            [
                name,
                *(f"{size:,}" if size else "" for size in (row.ngrams, row.parameters)),
                *(f"{part.word_perplexity:,.0f}" for part in (row.dev, row.test)),
            ]
            for name, (row, _) in found.items()
        ),
    )
    test = ctc_set.test
    plain, augmented = (
        tuned(ctc_set, found[name][1])(test) for name in ("plain, 400k", "augmented, 400k")
    )
    rates = error_rates(test.said, augmented, against=plain)
    low, high = (100 * bound for bound in rates.against.difference_interval)
    print(
        f"\nTest WER at 400k n-grams: plain {test.wer(plain):.2%}, augmented {rates.wer:.2%} "
        f"({low:+.2f} to {high:+.2f} points)."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
