"""Word errors with and without a neural second pass, tuned on dev and scored on test.

Usage: second_pass.py WORK [SET...]
"""

import sys
import time
from functools import partial
from pathlib import Path

from ctc_sets import MORPHS, SETS, CtcSet, bounds
from harness import print_table
from neural_models import NETWORKS, NGRAM, NGRAM_UNITS, lstm, trained

from lm_builder import Beam, Decoding
from lm_builder.evaluation.error_rates import error_rates

WIDE = Beam(14, 100)
FRAME_SECONDS = {"hu-synthetic-ctc": 0.025}


def models(ctc_set):
    network = lstm(ctc_set.name)
    mixed = {"type": "interpolate", "neural": network, "ngram": NGRAM}
    found = trained(ctc_set, NGRAM_UNITS, {"ngram": {"type": "ngram", **NGRAM}}, "first")
    found |= trained(ctc_set, NETWORKS[ctc_set.name][0], {"lstm": network, "both": mixed}, "second")
    return {name: path for name, (_, path) in found.items()}


def tuned(ctc_set, model, **options):
    """A function from a part of the set to its words, with weights tuned on dev."""
    dev = ctc_set.dev
    decoding = Decoding(
        model, dev.emissions, ctc_set.tokens, dev_reference=dev.references, **options
    )
    decoder, weights = decoding.decoder, decoding.dev_weights
    print(ctc_set.name, weights, file=sys.stderr)
    return lambda part: [one.text.split() for one in decoder.decode_batch(part.frames, weights)]


def measured(ctc_set):
    dev, test, paths = ctc_set.dev, ctc_set.test, models(ctc_set)
    candidates = (paths["ngram"], ctc_set.model(MORPHS, "tag", 6))
    first, wide = min(
        ((model, tuned(ctc_set, model, beam=WIDE)) for model in candidates),
        key=lambda pair: dev.wer(pair[1](dev)),
    )
    systems = {
        "the best n-gram model, wide beam": wide,
        "the same, default beam": tuned(ctc_set, first),
        "second pass: LSTM": tuned(ctc_set, first, second_pass=paths["lstm"]),
        "second pass: LSTM + 10-gram": tuned(ctc_set, first, second_pass=paths["both"]),
    }
    print(ctc_set.name, "first pass:", getattr(first, "path", first), file=sys.stderr)
    audio = sum(map(len, test.frames)) * FRAME_SECONDS.get(ctc_set.name, 0.02)
    rows, baseline = [], wide(test)
    for name, decode in systems.items():
        start = time.process_time()
        words = decode(test)
        speed = audio / (time.process_time() - start)
        rates = error_rates(test.said, words, against=baseline)
        interval = None if decode is wide else rates.against.difference_interval
        rows.append([name, rates.wer, interval, speed])
    return rows


def main(work, names):
    sets = [CtcSet(name, work) for name in names]
    results = [one.kept("second-pass", partial(measured, one)) for one in sets]

    def line(rows):
        cells = [f"{100 * row[1]:.1f}{bounds(row[2])}, {row[3]:,.0f}x" for row in rows]
        gains = [1 - row[1] / result[0][1] for row, result in zip(rows, results, strict=True)]
        return [rows[0][0], *cells, f"{sum(gains) / len(gains):.1%}"]

    print_table(["system", *names, "errors removed"], map(line, zip(*results, strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(SETS))
