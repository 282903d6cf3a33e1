"""Rejoining, scoring and rescoring the n-best lists of a Finnish broadcast-news recognizer.

Each half of the utterances is rescored with the weights that are best on the other half.
"""

import json
import tempfile
from pathlib import Path

from harness import LM_BUILDER, data_folder, measure, print_table


def main(data, scratch):
    lists = data / "asr" / "fi-nbest"
    reference, nbest, marking = lists / "text.xz", lists / "nbest.txt.xz", ("--marking", "both")
    score = [*LM_BUILDER, "wer", reference, *marking, "--json"]
    first = json.loads(measure([*score, nbest, "--format", "nbest"]).output)

    text = data / "text" / "fi-tdt"
    recipe = {
        "corpus": {part: str(text / f"{part}.txt.xz") for part in ("train", "dev", "test")},
        "segmenters": [{"type": "morfessor", "corpus_weight": 1.0}],
        "models": [{"type": "ngram", "order": 4}],
    }
    (scratch / "recipe.yaml").write_text(json.dumps(recipe))
    measure([*LM_BUILDER, "run", scratch / "recipe.yaml", "--out", scratch / "run"])
    [model] = (scratch / "run" / "models").iterdir()
    options = ("--ac-cost", lists / "ac_cost.txt.xz", "--dev-reference", reference)
    measure([*LM_BUILDER, "rescore", model, nbest, *marking, *options], stdout=scratch / "rescored")

    rejoined = measure([*LM_BUILDER, "rejoin", nbest, *marking, "--format", "nbest"]).output
    rows = (line.partition(" ") for line in rejoined.splitlines())
    best = "".join(f"{name[:-2]} {words}\n" for name, _, words in rows if name.endswith("-1"))
    (scratch / "first").write_text(best, encoding="utf-8")
    rescored = json.loads(
        measure([*score, scratch / "rescored", "--against", scratch / "first"]).output
    )
    low, high = rescored["against"]["difference_interval"]
    print(f"{first['words']:,} reference words")
    print_table(
        ["system", "WER"],
        [
            ["first best", f"{first['wer']:.2%}"],
            ["rescored", f"{rescored['wer']:.2%} ({100 * low:+.2f} to {100 * high:+.2f} points)"],
            ["oracle", f"{first['oracle_wer']:.2%}"],
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder(), Path(folder))
