"""`lm-builder compare` on real corpora: python benchmarks/compare_corpora.py OUT [CORPUS]..."""

import sys
from pathlib import Path

from harness import LM_BUILDER, data_folder, measure, print_table

from lm_builder import load_results

out, corpora = Path(sys.argv[1]), sys.argv[2:] or ["hu-nerkor", "fi-books", "kn-bible", "zu-nchlt"]
table = []
for corpus in corpora:
    train, dev, test = (
        data_folder() / f"text/{corpus}/{part}.txt.xz" for part in ("train", "dev", "test")
    )
    command = [
        *LM_BUILDER,
        "compare",
        train,
        "--dev",
        dev,
        "--test",
        test,
        "--language",
        corpus[:2],
    ]
    first, again = (measure([*command, "--out", out / corpus]) for _ in range(2))
    results = load_results(out / corpus)
    word, best = results.rows[0], results.best_row
    table.append(
        [
            corpus,
            f"{results.corpus['train']['words']:,}",
            f"{word.test.oov_rate:.1%}",
            f"{word.test.word_perplexity:,.0f}",
            best.name_parts[0],
            f"{best.test.oov_rate:.3%}",
            f"{best.test.word_perplexity:,.0f}",
            f"{first.seconds:.0f}",
            f"{again.seconds:.1f}",
        ]
    )
print_table(
    [
        "corpus",
        "words",
        "word OOV",
        "word model",
        "best on dev",
        "its OOV",
        "its perplexity",
        "seconds",
        "again",
    ],
    table,
)
