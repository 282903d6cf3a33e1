"""Hotwords, confidences and the time to tune, on the CTC sets.

Usage: decoding_features.py WORK [dev]. With `dev`, it scores dev in place of test.
"""

import lzma
import random
import sys
import time
from pathlib import Path

import numpy as np
from ctc_sets import MORPHS, SETS, CtcSet
from harness import print_table
from scipy.stats import mannwhitneyu

from lm_builder import Decoding
from lm_builder.evaluation.alignment import CORRECT, DELETION, align
from lm_builder.evaluation.error_rates import error_rates

UNSAID = 1000


def confidence_figures(said, transcripts):
    """How often a right word has a higher confidence than a wrong one, and the two means."""
    paths = align(said, [found.text.split() for found in transcripts])
    is_right = np.array([step == CORRECT for path in paths for step in path if step != DELETION])
    confidence = np.array([word.confidence for found in transcripts for word in found.words])
    right, wrong = confidence[is_right], confidence[~is_right]
    area = mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong))
    return f"{area:.2f}", f"{right.mean():.2f}", f"{wrong.mean():.2f}"


def figures(ctc_set, part, other):
    model, dev = ctc_set.model(MORPHS, "tag", 6), ctc_set.dev
    decoding = Decoding(model, dev.emissions, ctc_set.tokens, dev_reference=dev.references)
    decoding.decoder.nbest(dev.frames[0])
    start = time.process_time()
    weights = decoding.dev_weights
    tuning_seconds = time.process_time() - start
    known = model.normalizer.words(lzma.decompress(ctc_set.text.read_bytes()).decode())
    known, said = set(known), {word for words in part.said for word in words}
    # Unsaid hotwords are like real ones: other new words, and then rare words of the LM text.
    new = sorted({word for words in other.said for word in words} - known - said)
    rare = random.Random(0).sample(sorted(known - said), UNSAID)

    def scored(hotwords):
        start = time.process_time()
        found = decoding.decoder.decode_batch(part.frames, weights, hotwords)
        seconds = time.process_time() - start
        return error_rates(part.said, [one.text.split() for one in found], known=known), seconds

    (plain, seconds), (hot, _) = scored(None), scored(sorted(said - known))
    unsaid, unsaid_seconds = scored((new + rare)[:UNSAID])
    missed = [rates.oov_words - rates.oov_recovered for rates in (plain, hot)]
    transcripts = decoding.decoder.decode_batch(part.frames, weights)
    return {
        "WER %": f"{100 * plain.wer:.1f}",
        "OOV words missed": f"{missed[0]} of {plain.oov_words}",
        "With the OOV words as hotwords: WER %": f"{100 * hot.wer:.1f}",
        "OOV words still missed": f"{missed[1]} ({1 - missed[1] / missed[0]:.0%} fewer)",
        "With 1,000 unsaid hotwords: points of WER": f"{100 * (unsaid.wer - plain.wer):+.2f}",
        "CPU time, against none": f"{unsaid_seconds / seconds:.1f}",
        "Confidence: ROC area; mean if right; if wrong": "; ".join(
            confidence_figures(part.said, transcripts)
        ),
        "CPU seconds to tune on dev": f"{tuning_seconds:.1f}",
    }


def main(work, on_dev):
    sets = [CtcSet(name, work) for name in SETS]
    columns = [figures(one, *(one.test, one.dev)[:: -1 if on_dev else 1]) for one in sets]
    print_table(["", *SETS], ([name, *(one[name] for one in columns)] for name in columns[0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] == ["dev"])
