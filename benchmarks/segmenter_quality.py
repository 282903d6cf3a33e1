"""Scores of the supervised and entropy segmenters on the NCHLT and SIGMORPHON test sets.

    python benchmarks/segmenter_quality.py [--split dev] [--keep DIR] [METHOD[:SET]]...

`--split dev` scores the dev words that the training file lacks.
With `--keep`, each trained segmenter and its scores stay in DIR and are not made again.
"""

import argparse
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import mean

from harness import data_folder, print_table

from corpora.normalize import Normalizer
from corpora.support.files import read_json, write_json
from segmentation.gold.reader import read_gold
from segmentation.gold.scores import score_cuts, score_segmenter
from segmentation.graphemes import Graphemes
from segmentation.registry import SEGMENTERS
from segmentation.segmenter import TrainingWords
from segmentation.trained import TrainedSegmenter

NCHLT = ["zul", "xho", "nbl", "sot"]
RULES = {"never": lambda word: (), "always": lambda word: tuple(range(1, len(word)))}
NETWORKS = {
    f"seq2seq-{network}": {"type": "seq2seq", "network": network}
    for network in ("bilstm", "transformer")
}
SETS = dict.fromkeys([*RULES, "entropy", "crf", "bilstm-crf"], NCHLT)
SETS |= dict.fromkeys(NETWORKS, (*NCHLT, "ces", "hun"))
MEASURES = {
    "boundary_f1": "boundary F1",
    "morph_f1": "morph F1",
    "word_accuracy": "word accuracy",
    "label_accuracy": "label accuracy",
    "label_set_f1": "label-set F1",
    "membership_f1": "membership F1",
    "sigmorphon_f1": "SIGMORPHON F1",
}
# The published figures tell capitals from small letters.
NORMALIZER = Normalizer(lowercase=False)


def gold_file(name, split):
    """Hungarian has no training file here, so it trains on dev."""
    folder = data_folder() / "morph" / ("nchlt" if name in NCHLT else "sigmorphon2022")
    return next(folder.glob(f"{name}*.{split}.*"), None) or gold_file(name, "dev")


def gold_rows(name, split):
    rows = read_gold(gold_file(name, split), NORMALIZER)
    if split == "dev":
        seen = {row.word for row in gold_rows(name, "train")}
        return [row for row in rows if row.word not in seen]
    return rows


def train(method, name, folder):
    settings, counts = NETWORKS.get(method, {"type": method}), {}
    if method == "entropy":
        counts = dict.fromkeys((row.word for row in gold_rows(name, "train")), 1)
    else:
        settings = {**settings, "annotations": gold_file(name, "train")}
    words = TrainingWords(counts, Graphemes(), NORMALIZER, checkpoints=folder / "checkpoints")
    start = time.process_time()
    trained = TrainedSegmenter.train(SEGMENTERS.parse(settings), words)
    write_json(folder / "cost.json", (time.process_time() - start) / 60)
    trained.save(folder / "segmenter")


def scores(method, name, split, keep):
    gold = gold_rows(name, split)
    if method in RULES:
        return asdict(score_cuts(gold, {row.word: RULES[method](row.word) for row in gold}))
    folder = keep / f"{method}-{name}"
    if not (folder / "segmenter").exists():
        train(method, name, folder)
    path = folder / f"{split}.json"
    if not path.exists():
        trained = TrainedSegmenter.load(folder / "segmenter")
        write_json(path, asdict(score_segmenter(trained.segmenter, gold)))
    return {**read_json(path), "minutes": read_json(folder / "cost.json")}


def cells(results):
    def average(key, scale, digits):
        values = [result.get(key) for result in results]
        return "" if None in values else f"{scale * mean(values):.{digits}f}"

    return [*(average(key, 100, 2) for key in MEASURES), average("minutes", 1, 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(SETS), metavar="METHOD[:SET]")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for run in arguments.runs:
            method, _, only = run.partition(":")
            results = {}
            for name in [only] if only else SETS[method]:
                if not gold_rows(name, arguments.split):
                    continue
                keep = arguments.keep or Path(scratch)
                results[name] = scores(method, name, arguments.split, keep)
                rows.append([method, name, *cells([results[name]])])
                if list(results) == NCHLT:
                    rows.append([method, "**mean**", *cells(results.values())])
    print_table(["method", "set", *MEASURES.values(), "CPU-minutes"], rows)


if __name__ == "__main__":
    main()
