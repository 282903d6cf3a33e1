"""What a large text from another domain adds: hu-novels to hu-nerkor, on hu-nerkor's test text.

python benchmarks/ngram_mix.py WORK_FOLDER
"""

import sys
import time
from pathlib import Path

from harness import print_table
from unit_texts import word_perplexity, write_units

from corpora.tokens import TokenText
from lm_builder.models.language_model import TrainingUnits
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.unit_text import read_units
from lm_builder.ngram.refit.budget.estimation import estimate_within_budget
from lm_builder.ngram.refit.mix import fit_weights, mix
from lm_builder.ngram.refit.prune.rounds import prune
from lm_builder.ngram.settings import NgramSettings
from segmentation.units.marking import Marking

ORDER = 4
BUDGET = 400_000


def main(folder):
    write_units(folder, "hu-nerkor", ["hu-novels"])
    near, far, dev = (read_units(folder / f"{name}.txt") for name in ("train", "hu-novels", "dev"))
    both = TokenText.concatenate([near, far])
    near, far, dev = (text.in_vocabulary(both.vocabulary) for text in (near, far, dev))
    rows = []

    def row(name, build):
        start = time.process_time()
        model = build()
        seconds = time.process_time() - start
        perplexity = word_perplexity(model, folder)
        rows.append([name, f"{model.ngrams:,}", f"{perplexity:,.0f}", f"{seconds:.1f}"])
        return model

    parts = [
        row("hu-nerkor", lambda: estimate(near, ORDER)),
        row("hu-novels", lambda: estimate(far, ORDER)),
    ]
    row("concatenated", lambda: estimate(both, ORDER))
    weights = fit_weights(parts, dev)
    mixed = row(f"mixed {weights[0]:.2f} : {weights[1]:.2f}", lambda: mix(parts, weights))
    row("hu-nerkor, `ngram prune`", lambda: prune(parts[0], BUDGET))
    row("mixed, `ngram prune`", lambda: prune(mixed, BUDGET))
    row("hu-nerkor, `max_ngrams`", lambda: estimate_within_budget(near, dev, ORDER, BUDGET))
    row("concatenated, `max_ngrams`", lambda: estimate_within_budget(both, dev, ORDER, BUDGET))
    sources = {"hu-nerkor": near, "hu-novels": far}
    units = TrainingUnits(both, dev, Marking("sentencepiece"), 0, sources)
    settings = NgramSettings(order=ORDER, max_ngrams=BUDGET)
    row("`sources`, `max_ngrams`", lambda: settings.train(units, {}))
    print_table(["model", "n-grams", "word perplexity", "CPU s"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1], "hu-nerkor-with-novels"))
