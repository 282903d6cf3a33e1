"""Synthetic Hungarian of any length, in which new word types keep coming.

    python benchmarks/large_texts.py WORK_FOLDER 30 300

Sentences are drawn with fixed seeds from a 4-gram over the Morfessor morphs of hu-novels, and are
rejoined into words. This writes `30M.txt` and `300M.txt`, and `dev.txt` and `test.txt` from other
seeds. A longer text starts with the shorter ones. 100M words take 0.7 GB.
"""

import sys
from itertools import count
from pathlib import Path

import numpy as np
from harness import data_folder
from unit_texts import words_of

from corpora.joining import Joiner
from corpora.reserved import RESERVED, SENTENCE_END_ID, UNKNOWN_ID
from corpora.support.cores.parallel import ordered_map
from lm_builder import Marking, train_segmenter
from lm_builder.ngram.estimate.kneser_ney import estimate
from segmentation.units.tokenizer import Tokenizer

ORDER = 4
SENTENCES_A_DRAW = 10_000
HELD_OUT_SEEDS = {"dev": 0, "test": 1}


def morph_model():
    segmenter = train_segmenter("morfessor", data_folder() / "text/hu-novels/train.txt.xz", "hu")
    tokenizer, words = Tokenizer(segmenter, Marking()), words_of("hu-novels", "train")
    return estimate(words.expand(tokenizer.table(words.vocabulary, tokenizer.units)), ORDER)


def write_large_texts(folder, millions):
    """Write the texts that are not there yet, and give the path of each length."""
    paths = {size: folder / f"{size}M.txt" for size in millions}
    if not (missing := [size for size, path in paths.items() if not path.exists()]):
        return paths
    folder.mkdir(parents=True, exist_ok=True)
    model = morph_model()
    units = map(Marking().parse, model.units[len(RESERVED) :])
    joiner = Joiner(["", "", ".\n", *(" " * unit.starts_word + unit.text for unit in units)])

    def draw(seed):
        text = model.sample(SENTENCES_A_DRAW, seed)
        ids = np.insert(text.ids, text.offsets[1:], SENTENCE_END_ID)
        lines = joiner.join(ids[ids != UNKNOWN_ID]).decode().split("\n")[:-1]
        return "".join([line.lstrip().capitalize() + "\n" for line in lines if line != "."])

    for name, seed in HELD_OUT_SEEDS.items():
        (folder / f"{name}.txt").write_text(draw(seed), encoding="utf-8")
    streams = {size: paths[size].with_suffix(".part").open("wb") for size in missing}
    words = 0
    for text in ordered_map(draw, count(len(HELD_OUT_SEEDS))):
        words += text.count(" ") + text.count("\n")
        for size, stream in list(streams.items()):
            stream.write(text.encode())
            if words >= size * 1e6:
                streams.pop(size).close()
                Path(stream.name).rename(paths[size])
        if not streams:
            return paths


if __name__ == "__main__":
    write_large_texts(Path(sys.argv[1]), list(map(int, sys.argv[2:])))
