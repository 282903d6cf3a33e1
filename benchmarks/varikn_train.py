"""Grow and prune one VariKN model: varikn_train.py TRAIN DEV OUT ORDER SIZE GROWING CUTOFFS.

It has all that the manual recommends: three discounts an order, tuned on held-out text, and no
history across sentences.
"""

import sys
import tempfile
from pathlib import Path

import varikn


def with_sentence_marks(source, target):
    lines = Path(source).read_text(encoding="utf-8").splitlines()
    target.write_text("".join(f"<s> {line} </s>\n" for line in lines), encoding="utf-8")
    return str(target)


def main(train, dev, out, order, size, growing, cutoffs):
    with tempfile.TemporaryDirectory() as scratch:
        train = with_sentence_marks(train, Path(scratch, "train"))
        dev = with_sentence_marks(dev, Path(scratch, "dev"))
        trainer = varikn.VarigramTrainer(True, False)
        trainer.set_datacost_scale(float(growing))
        trainer.set_ngram_prune_target(int(size))
        trainer.set_max_order(int(order))
        trainer.initialize(train, 0, 0, -1, dev, "<s>", False, "")
        trainer.set_cutoffs([int(count) for count in cutoffs.split(",")])
        trainer.grow(1)
        trainer.write_file(out, True)


if __name__ == "__main__":
    main(*sys.argv[1:])
