"""Each Morfessor option against plain Morfessor, for boundary F1 and word perplexity.

    python benchmarks/morfessor_options.py WORK_FOLDER [hu] [zu]

Each option has a grid of settings. For each measure, dev picks one and test is reported.
"""

import lzma
import random
import sys
from pathlib import Path

from harness import data_folder, print_table

from corpora.normalize import Normalizer
from lm_builder.models.model import load_segmenter
from lm_builder.pipeline.run import run
from segmentation.gold.reader import read_gold
from segmentation.gold.scores import score_segmenter

TEXTS = {"hu": "hu-nerkor", "zu": "zu-nchlt"}
CORPUS_WEIGHTS = [0.1, 0.3, 1.0]
ANNOTATED_WORDS = 1_000
HUNGARIAN_DEV_WORDS, HUNGARIAN_TEST_WORDS = 3_000, 10_000


def shuffled_lines(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        lines = list(dict.fromkeys(line.rstrip("\n") + "\n" for line in file))
    random.Random(0).shuffle(lines)
    return lines


def gold_lines(language):
    """Lines to annotate with, to tune on and to test on."""
    if language == "zu":
        folder = data_folder() / "morph/nchlt"
        train, dev, test = (
            shuffled_lines(folder / f"zul.{name}")
            for name in ("train.txt.xz", "dev.txt", "test.txt.xz")
        )
        return train[:ANNOTATED_WORDS], dev, test
    folder = data_folder() / "morph/sigmorphon2022"
    dev, test = (
        shuffled_lines(folder / f"hun.word.{name}.tsv.xz") for name in ("dev", "test.gold")
    )
    return dev[:ANNOTATED_WORDS], dev[-HUNGARIAN_DEV_WORDS:], test[:HUNGARIAN_TEST_WORDS]


def write_gold(language, work):
    """The file of annotations, and the dev and test words that are not in it."""
    paths = [work / f"{name}.txt" for name in ("annotations", "gold-dev", "gold-test")]
    for path, lines in zip(paths, gold_lines(language), strict=True):
        path.write_text("".join(lines), "utf-8")
    annotated, *held_out = (read_gold(path, Normalizer(language=language)) for path in paths)
    seen = {row.word for row in annotated}
    return paths[0], *([row for row in rows if row.word not in seen] for rows in held_out)


def describe(row, grid):
    keys = [key for key, value in grid.items() if isinstance(value, list)]
    return ", ".join(f"{row.segmenter[key]:g}" for key in ("corpus_weight", *keys))


def compare(language, work):
    work.mkdir(parents=True, exist_ok=True)
    annotations, dev_gold, test_gold = write_gold(language, work)
    grids = {
        "plain": {},
        "annotations": {"annotations": str(annotations), "annotation_weight": [1, 10]},
        "categories": {"categories": True, "affix_perplexity": [10, 50]},
        "semantic": {"semantic": True, "semantic_threshold": [0.1, 0.2]},
    }
    text = data_folder() / "text" / TEXTS[language]
    corpus = {part: str(text / f"{part}.txt.xz") for part in ("train", "dev", "test")}
    for option, grid in grids.items():
        recipe = {
            "corpus": {**corpus, "language": language},
            "segmenters": [{"type": "morfessor", "corpus_weight": CORPUS_WEIGHTS, **grid}],
            "models": [{"type": "ngram", "order": 4}],
        }
        results = run(recipe, work / option, cache=work / "cache")
        if results.failures:
            sys.exit(str(results.failures))
        scored = []
        for row in results.rows:
            method = load_segmenter(work / option / row.path).segmenter.segmenter
            dev_f1 = score_segmenter(method, dev_gold).boundary_f1
            scored.append((dev_f1, row, method))
            print(
                f"dev: {language} {option} {describe(row, grid)}: F1 {100 * dev_f1:.1f}, "
                f"perplexity {row.dev.word_perplexity:,.0f}, {row.morphs:,} morphs",
                file=sys.stderr,
            )
        _, by_f1, method = max(scored, key=lambda entry: entry[0])
        scores, best = score_segmenter(method, test_gold), results.best_row
        fractions = scores.boundary_precision, scores.boundary_recall, scores.boundary_f1
        yield [
            TEXTS[language],
            option,
            describe(by_f1, grid),
            *(f"{100 * fraction:.1f}" for fraction in fractions),
            describe(best, grid),
            f"{best.test.word_perplexity:,.0f}",
        ]


def main(work, languages):
    print_table(
        ["text", "option", "for F1", "precision", "recall", "F1", "for LM", "word perplexity"],
        [row for language in languages for row in compare(language, work / language)],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or list(TEXTS))
