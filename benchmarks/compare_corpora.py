"""`lm-builder compare` on real corpora: python benchmarks/compare_corpora.py OUT [CORPUS]..."""

import sys
from pathlib import Path

from harness import LM_BUILDER, data_folder, measure, print_table

from lm_builder import load_results

SHOWN = ["word", "char", "morfessor-0.1", "sentencepiece-1000"]


def row(corpus, out):
    train, dev, test = (
        data_folder() / f"text/{corpus}/{part}.txt.xz" for part in ("train", "dev", "test")
    )
    options = ["--dev", dev, "--test", test, "--language", corpus[:2], "--out", out]
    first, again = (measure([*LM_BUILDER, "compare", train, *options]) for _ in range(2))
    results = load_results(out)
    scores = {row.name_parts[0]: row.test for row in results.rows}
    return [
        corpus,
        f"{results.corpus['train']['words']:,}",
        f"{scores['word'].oov_rate:.1%}",
        f"{max(score.oov_rate for name, score in scores.items() if name != 'word'):.3%}",
        *(f"{scores[name].word_perplexity:,.0f}" for name in SHOWN),
        results.best_row.name_parts[0],
        f"{first.seconds:.0f}",
        f"{again.seconds:.1f}",
    ]


if __name__ == "__main__":
    corpora = sys.argv[2:] or ["hu-nerkor", "fi-books", "kn-bible", "zu-nchlt"]
    print_table(
        ["corpus", "words", "word OOV", "subword OOV", *SHOWN, "best on dev", "seconds", "again"],
        (row(corpus, Path(sys.argv[1], corpus)) for corpus in corpora),
    )
