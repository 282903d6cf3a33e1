"""`lm-builder compare` on real corpora: python benchmarks/compare_corpora.py OUT [CORPUS]..."""

import sys
from pathlib import Path

from harness import LM_BUILDER, data_folder, measure, print_table

from lm_builder import load_results

SHOWN = ["word_left", "char_left", "morfessor-0.1_left", "sentencepiece-1000_left"]


def row(corpus, out):
    train, dev, test = (
        data_folder() / f"text/{corpus}/{part}.txt.xz" for part in ("train", "dev", "test")
    )
    options = ["--dev", dev, "--test", test, "--language", corpus[:2], "--out", out]
    options += ["--jobs", 2]
    first, again = (measure([*LM_BUILDER, "compare", train, *options]) for _ in range(2))
    results = load_results(out)
    scores = {"_".join(row.name_parts[:2]): row.test for row in results.rows}
    return [
        corpus,
        f"{results.corpus['train']['words']:,}",
        f"{scores['word_left'].oov_rate:.1%}",
        f"{max(one.oov_rate for name, one in scores.items() if not name.startswith('word')):.3%}",
        *(f"{scores[name].word_perplexity:,.0f}" for name in SHOWN),
        results.best,
        f"{results.best_row.test.word_perplexity:,.0f}",
        f"{first.cpu_seconds:.0f}",
        f"{again.seconds:.1f}",
    ]


if __name__ == "__main__":
    corpora = sys.argv[2:] or ["hu-nerkor", "fi-books", "kn-bible", "zu-nchlt"]
    print_table(
        ["corpus", "words", "word OOV", "subword OOV", *SHOWN, "best", "its", "CPU s", "again"],
        (row(corpus, Path(sys.argv[1], corpus)) for corpus in corpora),
    )
