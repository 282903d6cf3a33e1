"""Word perplexity of neural, interpolated and augmented models on hu-nerkor.

    python benchmarks/neural_quality.py OUT [--transformer]

OUT keeps the models, so a second call, or one that follows a killed one, reuses them.
"""

import argparse
from pathlib import Path

from harness import data_folder, print_table

from corpora.support.progress import show_messages
from lm_builder.pipeline.run import run

BUDGET = 400_000
MODELS = {
    "6-gram": {"type": "ngram"},
    "6-gram, 400k": {"type": "ngram", "max_ngrams": BUDGET},
    "LSTM": {"type": "lstm"},
    "LSTM + 6-gram": {"type": "interpolate"},
    "augmented": {"type": "augmented"},
    "augmented, 400k": {"type": "augmented", "max_ngrams": BUDGET},
    # A handful of sampled sentences: what the smoothing alone is worth.
    "no samples, 400k": {"type": "augmented", "multiple": 0.0001, "max_ngrams": BUDGET},
}
TRANSFORMER = {"type": "transformer", "epochs": 3}
TRANSFORMER_MODELS = {
    "Transformer": TRANSFORMER,
    "Transformer + 6-gram": {"type": "interpolate", "neural": TRANSFORMER},
}


def recipe(models):
    text = data_folder() / "text" / "hu-nerkor"
    corpus = {part: str(text / f"{part}.txt.xz") for part in ("train", "dev", "test")}
    return {
        "corpus": corpus | {"language": "hu"},
        "segmenters": [{"type": "sentencepiece", "vocab_size": 4000}],
        "marking": "sentencepiece",
        "models": list(models),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--transformer", action="store_true")
    arguments = parser.parse_args()
    models = MODELS | (TRANSFORMER_MODELS if arguments.transformer else {})
    show_messages()
    rows = dict(zip(models, run(recipe(models.values()), arguments.out).rows, strict=True))
    test = {name: row.test.word_perplexity for name, row in rows.items()}
    print_table(
        ["model", "n-grams", "parameters", "dev", "test", "test / 6-gram's"],
        [
            [
                name,
                *(f"{size:,}" if size else "" for size in (row.ngrams, row.parameters)),
                f"{row.dev.word_perplexity:,.0f}",
                f"{test[name]:,.0f}",
                f"{test[name] / test['6-gram']:.3f}",
            ]
            for name, row in rows.items()
        ],
    )
    lower = 1 - test["augmented, 400k"] / test["6-gram, 400k"]
    share = (test["6-gram"] - test["augmented"]) / (test["6-gram"] - test["LSTM + 6-gram"])
    print(f"\nAt 400k n-grams, augmentation lowers perplexity by {lower:.1%}.")
    print(f"Unpruned, it recovers {share:.0%} of the interpolated model's gain.")


if __name__ == "__main__":
    main()
