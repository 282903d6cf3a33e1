"""Both neural fallbacks beside the guesser and a longest-suffix baseline, on generated nouns.

python benchmarks/analyzer_fallback.py kannada|characters|graphemes [--split dev] [--keep DIR]

`kannada` tests on unseen lemmas. The other two train on Yupik in those units, and test on
held-out forms of known roots and on unseen roots. A folder named by --keep is reused.
"""

import argparse
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from harness import data_folder, print_table

from lm_builder import load_analyzer, train_segmenter
from segmentation.analyzer.fallbacks.affixes import Affixes
from segmentation.analyzer.rules.grammar import read_source
from segmentation.analyzer.rules.tables import parse_table
from segmentation.analyzer.scores import accuracy

FORMS = 100_000
NETWORKS = ["bilstm", "transformer"]


def rows_of(path):
    return [line.split("\t") for line in read_source(path).splitlines()]


def as_text(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def kannada(folder, split):
    """Training forms, and all forms of 500 other lemmas with every reading that the table has."""
    rows = rows_of(folder / "kannada_apertium/nouns.tsv.xz")
    generator = random.Random(0)
    lemmas = sorted({row[1] for row in rows})
    generator.shuffle(lemmas)
    held_out = {"dev": set(lemmas[:500]), "test": set(lemmas[500:1000])}
    unseen = set(lemmas[:1000])
    unseen_forms = {row[0] for row in rows if row[1] in unseen}
    train = generator.sample([row for row in rows if row[0] not in unseen_forms], FORMS)
    forms = {row[0] for row in rows if row[1] in held_out[split]}
    return train, {"unseen lemmas": [row for row in rows if row[0] in forms and row[1] in unseen]}


def yupik(folder, split):
    """Training forms less 5% (and 1% for tuning), and the rows of the roots of another split."""
    rows = rows_of(folder / "yupik_nouns/ess.train.tsv.xz")
    forms = sorted({row[1] for row in rows})
    random.Random(0).shuffle(forms)
    percent = len(forms) // 100
    held_out = {"test": set(forms[: 5 * percent]), "dev": set(forms[5 * percent : 6 * percent])}
    left_out = held_out["test"] | held_out["dev"]
    # The other analyses of a form may name roots of the test split, so training gets none.
    train = [row[:3] for row in rows if row[1] not in left_out]
    return train, {
        "known roots": [row for row in rows if row[1] in held_out[split]],
        "unseen roots": rows_of(folder / f"yupik_nouns/ess.{split}.tsv.xz"),
    }


def longest_suffix(train, words):
    """Analyse a word like most training forms that share its longest suffix."""
    by_suffix = defaultdict(Counter)
    for analysis in train:
        affixes = Affixes.of(analysis)
        for start in range(len(analysis.form) - len("".join(affixes.suffixes)) + 1):
            by_suffix[analysis.form[start:]][affixes] += 1
    for word in words:
        suffix = next((word[at:] for at in range(len(word) + 1) if word[at:] in by_suffix), None)
        affixes = by_suffix[suffix].most_common(1)[0][0]
        yield [affixes.around(word.removesuffix("".join(affixes.suffixes)), "guesser", 0)]


def build(folder, train, task, network):
    table = folder.with_suffix(".tsv")
    table.write_text(as_text(train), encoding="utf-8")
    language = "kn" if task == "kannada" else "ess"
    units = "graphemes" if task == "graphemes" else "characters"
    start = time.process_time()
    neural = {"forms": FORMS, "epochs": 3, "units": units, "network": network}
    train_segmenter("hybrid", language=language, grammar=table, neural=neural, output=folder)
    print(f"{network}: built in {(time.process_time() - start) / 60:.1f} CPU-minutes")


def report(analyzers, train, tests):
    table = []
    for name, rows in tests.items():
        gold = parse_table(as_text(rows), Path(name))
        words = sorted({analysis.form for analysis in gold})
        systems = {
            "longest suffix": longest_suffix(parse_table(as_text(train), Path("train")), words),
            "guesser": analyzers["bilstm"].analyze(words, ["guesser"]),
        }
        for network, analyzer in analyzers.items():
            systems[network] = beams = analyzer.neural.analyze(words)
            systems[f"{network}, checked"] = map(analyzer.guesser.rerank, beams)
        for system, answers in systems.items():
            scores = accuracy(dict(zip(words, answers, strict=True)), gold)
            figures = (f"{value:.4f}" for value in (scores.precision, scores.recall, scores.f1))
            table.append([name, len(words), system, f"{scores.accuracy:.2%}", *figures])
    print_table(["test", "forms", "system", "valid analyses", "precision", "recall", "F1"], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["kannada", "characters", "graphemes"])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    prepare = kannada if options.task == "kannada" else yupik
    train, tests = prepare(data_folder() / "morph", options.split)
    with tempfile.TemporaryDirectory() as scratch:
        analyzers = {}
        for network in NETWORKS:
            folder = (options.keep or Path(scratch)) / f"{options.task}-{network}"
            if not folder.exists():
                build(folder, train, options.task, network)
            analyzers[network] = load_analyzer(folder)
        report(analyzers, train, tests)


if __name__ == "__main__":
    main()
