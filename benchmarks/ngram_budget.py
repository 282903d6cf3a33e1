"""Word perplexity at a given size, beside VariKN and count-pruned lmplz.

    python benchmarks/ngram_budget.py WORK_FOLDER

The peers are slow, so their models and times are kept in the folder and used again.
"""

import json
import statistics
import sys
from dataclasses import asdict
from pathlib import Path

from harness import LM_BUILDER, measure, print_table
from unit_texts import word_perplexity, write_units

from lm_builder.ngram.formats.arpa.reader import read_arpa

ORDER = 6
# VariKN's growing threshold and count cut-offs; lmplz's pruning counts.
PEERS = {
    ("hu-nerkor", 100_000): {"varikn": ["0.02-0", "0.02-0,0,1", "0.04-0,1,2"], "lmplz": ["0,4"]},
    ("hu-nerkor", 400_000): {"varikn": ["0.004-0,0,1"], "lmplz": ["0,0,3", "0,1,1,2"]},
    ("fi-books", 100_000): {"varikn": ["0.02-0,0,1"], "lmplz": ["0,4"]},
    ("fi-books", 400_000): {"varikn": ["0.004-0,0,1", "0.008-0,0,2"], "lmplz": ["0,1,1,2"]},
}


def run_peer(folder, peer, size, settings):
    """The peer's model and CPU seconds."""
    name = f"{peer}-{size}-{settings}"
    arpa, record = folder / f"{name}.arpa", folder / f"{name}.json"
    train, dev = folder / "train.txt", folder / "dev.txt"
    if peer == "varikn":
        script = Path(__file__).with_name("varikn_train.py")
        command = [sys.executable, script, train, dev, arpa, ORDER, size, *settings.split("-")]
    else:
        command = ["lmplz", "-o", ORDER, "-S", "1G", "--discount_fallback", "--text", train]
        command += ["--arpa", arpa, "--prune", *settings.split(",")]
    if not record.exists():
        record.write_text(json.dumps(asdict(measure(command))))
    return read_arpa(arpa), json.loads(record.read_text())["cpu_seconds"]


def run_ours(folder, size, text="train.txt"):
    arpa = folder / "ours.arpa"
    command = [*LM_BUILDER, "ngram", "train", folder / text, "-o", arpa, "--order", ORDER]
    run = measure([*command, "--max-ngrams", size, "--dev", folder / "dev.txt"])
    model = read_arpa(arpa)
    assert model.ngrams == size
    return model, run


def main(work):
    for corpus in dict.fromkeys(corpus for corpus, _ in PEERS):
        write_units(work / corpus, corpus)
    run_ours(work / corpus, 10_000, "test.txt")  # Warms the compile cache.
    rows, margins = [], []
    for (corpus, size), peers in PEERS.items():
        folder, gains = work / corpus, []
        for peer, settings in [(name, one) for name in peers for one in peers[name]]:
            theirs, their_seconds = run_peer(folder, peer, size, settings)
            ours, run = run_ours(folder, theirs.ngrams)
            before, after = (word_perplexity(model, folder) for model in (theirs, ours))
            gains.append(1 - after / before)
            quality = f"{theirs.ngrams:,}", f"{before:,.0f}", f"{after:,.0f}", f"{gains[-1]:.1%}"
            cost = f"{their_seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.peak_megabytes:.0f}"
            rows.append([corpus, f"{peer} {settings}", *quality, *cost])
        margins.append(min(gains))
    header = ["corpus", "peer", "n-grams", "peer", "ours", "lower by"]
    print_table([*header, "peer CPU s", "our CPU s", "our MB"], rows)
    print(f"\nBelow the better peer by {min(margins):.1%} at least", end="")
    print(f" and {statistics.mean(margins):.1%} on average.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
